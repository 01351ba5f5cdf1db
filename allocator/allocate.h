// Register allocation: a module in, an allocated module and a spill report out.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "allocator/ir/assignment_record.h"
#include "isa/architecture.h"
#include "isa/debug/source_line.h"
#include "isa/module.h"
#include "support/diagnostic.h"

namespace ptxemu::allocator {

enum class Algorithm : std::uint8_t {
  ssa,          // spills by next use, then assigns registers, on SSA form
  linear_scan,  // the classic baseline
};

// The names as the command line spells them, the default first.
std::span<const std::string_view> algorithm_names();
std::string_view name_of(Algorithm algorithm);
std::optional<Algorithm> algorithm_named(std::string_view name);

enum class SpillSpace : std::uint8_t { local, shared };

// The largest block that a kernel will be launched with.
struct BlockShape {
  std::optional<std::uint32_t> threads;  // if absent, the kernel's .reqntid or .maxntid
  std::uint64_t dynamic_shared_bytes = 0;
};

struct Options {
  Algorithm algorithm = Algorithm::ssa;
  // The most 32-bit registers a thread may use, callees included. A kernel's lower .maxnreg wins.
  std::uint32_t max_registers = 255;
  // Overrides max_registers for these kernels.
  std::map<isa::FunctionId, std::uint32_t> kernel_max_registers;
  // The GPU whose limits apply. Null for that of the module's .target.
  const isa::Architecture* architecture = nullptr;

  // With `shared`, slots that do not fit there still go to local memory.
  SpillSpace spill_to = SpillSpace::local;
  BlockShape block;
  // Overrides `block` for these kernels.
  std::map<isa::FunctionId, BlockShape> kernel_blocks;

  // If set, this is called with each function's record as soon as the function is allocated.
  std::function<void(const AssignmentRecord&)> on_assignment;
};

struct SpilledValue {
  std::string function;
  std::string register_name;
  std::uint32_t line = 0;  // of its first definition
  isa::FunctionId function_id = 0;
  // The index of that definition in the input function's body. A .reg parameter has none.
  std::optional<std::uint32_t> instruction;
  // These are set if the input's debug information gives them.
  std::optional<isa::SourceLine> source;
  std::optional<std::string> variable;
};

// The input instruction at which the most registers are live.
struct PeakPressure {
  std::string function;
  isa::FunctionId function_id = 0;
  std::optional<std::uint32_t> instruction;  // none in an empty function
  std::uint32_t line = 0;
  // The function's own registers, predicates aside. The rest of max_live is held by its callers.
  std::vector<std::string> live;
  // These are set if the input's debug information gives them.
  std::optional<isa::SourceLine> source;
  std::map<std::string, std::string> variables;  // by register
};

// Every figure includes the kernel's callees.
struct KernelReport {
  std::string kernel;
  std::uint32_t cap = 0;
  std::uint32_t registers = 0;
  std::uint32_t max_live = 0;  // of the input
  PeakPressure peak;
  // Spill slots and the local arrays that are still in use, along the deepest chain of calls; recursion counts once.
  std::uint64_t frame_bytes = 0;
  std::uint64_t shared_spill_bytes = 0;  // for a whole block
  std::uint64_t static_spill_store_bytes = 0;
  std::uint64_t static_spill_load_bytes = 0;
  std::vector<SpilledValue> spilled;
  // If so, the spilled values are inferred.
  bool is_by_ptxas = false;
};

struct Allocation {
  isa::Module module;
  std::vector<KernelReport> kernels;
  std::vector<support::Diagnostic> warnings;
};

// A cap that is too small for some instruction.
class CapError : public support::Error {
 public:
  CapError(support::Diagnostic diagnostic, std::uint32_t least) : Error(std::move(diagnostic)), least_cap_(least) {}

  // The least cap with which the whole module allocates.
  std::uint32_t least_cap() const { return least_cap_; }

 private:
  std::uint32_t least_cap_;
};

// `module` has been validated. Throws support::Error.
Allocation allocate(const isa::Module& module, const Options& options);

}  // namespace ptxemu::allocator
