// Generating a trial, which is one launch of a kernel: its shape, its arguments and the kind of its data.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isa/architecture.h"
#include "isa/types.h"
#include "memory/generic_addresses.h"
#include "memory/typed_array.h"
#include "verify/inputs/addresses.h"
#include "verify/inputs/dependence.h"
#include "verify/inputs/edge_values.h"
#include "verify/inputs/pins.h"
#include "verify/inputs/rng.h"
#include "verify/inputs/shapes.h"
#include "verify/inputs/uses.h"
#include "verify/inputs/values.h"
#include "workload/workload.h"

namespace ptxemu::verify {

struct Trial {
  isa::Dim3 grid;
  isa::Dim3 block;
  DataProfile profile;
  // About half of the integer parameters are negated.
  bool negative_counts = false;
  // The bits of each field of the parameters, then of the variables.
  std::vector<std::uint64_t> fields;
  // If not empty, a second launch follows with these. Only its parameters count.
  std::vector<std::uint64_t> second_fields;
  // As in KernelCall.
  std::optional<std::uint64_t> last_clusters;

  bool operator==(const Trial&) const = default;
};

class TrialMaker {
 public:
  // What one of Trial::fields is for.
  struct FieldSlot {
    const Input* input = nullptr;
    const InputField* field = nullptr;
    std::string name;
    bool is_pinned = false;
    // It is an integer that is compared with a thread's index or a loop's counter.
    bool is_bound = false;

    const InferredUse& use() const { return field->use; }
    bool is_integer() const {
      return use().kind == InferredUse::Kind::integer || use().kind == InferredUse::Kind::index;
    }
    // It is a size, a stride or an offset.
    bool is_extent() const { return is_bound || use().kind == InferredUse::Kind::index; }
  };

  // The first version is the original. Throws support::Error.
  TrialMaker(std::vector<KernelInModule> versions, const isa::Architecture& architecture, memory::AddressWidth width,
             const Pins& pins, std::uint64_t seed);
  TrialMaker(const TrialMaker&) = delete;
  TrialMaker& operator=(const TrialMaker&) = delete;

  const KernelUses& uses() const { return uses_; }
  const GeneratedAddresses& addresses() const { return addresses_; }

  const Shapes& shapes() const { return shapes_; }
  const Dependences& dependences() const { return dependences_; }
  const Constants& constants() const { return constants_; }
  // The integers that any version compares with. Those that only the last has come first, since they pick its own
  // paths.
  std::vector<std::uint64_t> thresholds() const;
  std::span<const FieldSlot> slots() const { return slots_; }

  // `numbers` has the number of a fresh trial, and then those of the mutations to apply to it.
  Trial make(std::span<const std::uint32_t> numbers) const;
  // The workload has only the pinned buffers; the rest of global memory is generated as the kernel runs.
  workload::Workload workload_of(const Trial& trial) const;
  // The same, as the last version is launched.
  workload::Workload workload_of_rewrite(workload::Workload original) const;
  // Where each pointer that may be passed points, and a name for what is there: "arg2", "arg0_16", "table".
  std::map<std::uint64_t, std::string> pointer_names() const;
  // A text for each parameter: "17", "0.5", "&arg2".
  std::vector<std::string> describe_arguments(const workload::Workload& workload) const;

 private:
  Trial fresh(std::uint32_t trial_number) const;
  void change(Trial& trial, Rng& rng) const;
  std::uint64_t make_field(std::size_t number, const Trial& trial, std::uint64_t scale, Rng& rng) const;
  std::uint64_t make_count(const InferredUse& use, const Trial& trial, std::uint64_t scale, Rng& rng) const;
  memory::Bytes bytes_of(const Input& input, std::size_t number, const DataProfile& profile,
                         std::span<const std::uint64_t> fields) const;
  workload::KernelCall call_of(const Trial& trial, std::span<const std::uint64_t> fields) const;

  std::vector<KernelInModule> versions_;
  KernelUses uses_;
  Dependences dependences_;
  Constants constants_;
  Shapes shapes_;
  GeneratedAddresses addresses_;
  PinnedArguments pinned_;
  std::uint64_t seed_;
  std::vector<FieldSlot> slots_;
  std::vector<std::size_t> scalars_;  // the slots that are worth changing
};

}  // namespace ptxemu::verify
