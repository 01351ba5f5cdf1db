// The registers and the shared memory that each function may use.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "allocator/allocate.h"
#include "allocator/emit/spill_frame.h"
#include "isa/call_graph.h"

namespace ptxemu::allocator {

struct Cap {
  std::uint32_t registers = 0;
  // The directive that set the cap, if one did: ".maxnreg of kernel k".
  std::string directive;
  // The highest cap that a kernel's setmaxnreg.inc can set.
  std::uint32_t ceiling = 0;
};

// A function that several kernels reach gets the least of their budgets.
class Budgets {
 public:
  Budgets(const isa::Module& module, const isa::CallGraph& graph, const Options& options);

  const std::vector<isa::FunctionId>& kernels_reaching(isa::FunctionId function) const { return kernels_[function]; }
  const Cap& cap(isa::FunctionId function) const { return caps_[function]; }
  void lower_cap(isa::FunctionId function, const Cap& cap);
  // The most threads in a block of this kernel, if that is known.
  std::optional<std::uint32_t> threads(isa::FunctionId kernel) const { return threads_[kernel]; }

  SharedBudget shared_budget(isa::FunctionId function) const;
  void take_shared(isa::FunctionId function, std::uint64_t bytes);

 private:
  // These are indexed by function.
  std::vector<std::vector<isa::FunctionId>> kernels_;
  std::vector<Cap> caps_;
  std::vector<std::optional<std::uint32_t>> threads_;
  std::vector<std::uint64_t> free_shared_;
};

}  // namespace ptxemu::allocator
