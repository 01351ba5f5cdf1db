// Generating a trial, which is one launch of a kernel: its shape, its arguments and the kind of its data.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "isa/architecture.h"
#include "isa/types.h"
#include "memory/generic_addresses.h"
#include "memory/typed_array.h"
#include "verify/inputs/addresses.h"
#include "verify/inputs/pins.h"
#include "verify/inputs/rng.h"
#include "verify/inputs/shapes.h"
#include "verify/inputs/uses.h"
#include "verify/inputs/values.h"
#include "workload/workload.h"

namespace ptxemu::verify {

// The number of a fresh trial, then the numbers of the mutations applied to it. These are enough to generate it again.
using TrialName = std::vector<std::uint32_t>;

// "17.42"
std::string spell(const TrialName& name);

struct Trial {
  isa::Dim3 grid;
  isa::Dim3 block;
  DataProfile profile;
  // About half of the integer parameters are negated.
  bool negative_counts = false;
  // The bits of each field of the parameters, then of the variables.
  std::vector<std::uint64_t> fields;
};

class TrialMaker {
 public:
  // The first version is the original. Throws support::Error.
  TrialMaker(std::vector<KernelInModule> versions, const isa::Architecture& architecture, memory::AddressWidth width,
             const Pins& pins, std::uint64_t seed);
  TrialMaker(const TrialMaker&) = delete;
  TrialMaker& operator=(const TrialMaker&) = delete;

  const KernelUses& uses() const { return uses_; }
  const GeneratedAddresses& addresses() const { return addresses_; }

  Trial make(const TrialName& name) const;
  // The workload has only the pinned buffers; the rest of global memory is generated as the kernel runs.
  workload::Workload workload_of(const Trial& trial) const;
  // Where each pointer that may be passed points, and a name for what is there: "arg2", "arg0_16", "table".
  std::map<std::uint64_t, std::string> pointer_names() const;
  // A text for each parameter: "17", "0.5", "&arg2".
  std::vector<std::string> describe_arguments(const workload::Workload& workload) const;

 private:
  struct FieldSlot {
    const Input* input = nullptr;
    const InputField* field = nullptr;
    std::string name;
  };

  Trial fresh(std::uint32_t trial_number) const;
  void change(Trial& trial, Rng& rng) const;
  std::uint64_t make_field(std::size_t number, const Trial& trial, std::uint64_t scale, Rng& rng) const;
  std::uint64_t make_count(const InferredUse& use, const Trial& trial, std::uint64_t scale, Rng& rng) const;
  memory::Bytes bytes_of(const Input& input, std::size_t number, const Trial& trial) const;

  std::vector<KernelInModule> versions_;
  KernelUses uses_;
  Shapes shapes_;
  GeneratedAddresses addresses_;
  PinnedArguments pinned_;
  std::uint64_t seed_;
  std::vector<FieldSlot> slots_;
  std::vector<std::size_t> scalars_;  // the slots that are worth changing
};

}  // namespace ptxemu::verify
