// The registers and the shared memory that each function may use.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "allocator/allocate.h"
#include "allocator/code/frame.h"
#include "isa/call_graph.h"

namespace ptxemu::allocator {

struct Cap {
  std::uint32_t registers = 0;
  // If it comes from a kernel's own directive: ".maxnreg of kernel k".
  std::string directive;
  // The most that a kernel's setmaxnreg.inc can raise it to.
  std::uint32_t ceiling = 0;
};

// A function that several kernels reach must suit them all.
class Budgets {
 public:
  Budgets(const isa::Module& module, const isa::CallGraph& graph, const Options& options);

  const std::vector<isa::FunctionId>& kernels_reaching(isa::FunctionId function) const { return kernels_[function]; }
  const Cap& cap(isa::FunctionId function) const { return caps_[function]; }
  void lower_cap(isa::FunctionId function, const Cap& cap);
  // The most threads in a block of this kernel, if that is known.
  std::optional<std::uint32_t> threads(isa::FunctionId kernel) const { return threads_[kernel]; }

  SharedRoom shared_room(isa::FunctionId function) const;
  void take_shared(isa::FunctionId function, std::uint64_t bytes);

 private:
  // All by function.
  std::vector<std::vector<isa::FunctionId>> kernels_;
  std::vector<Cap> caps_;
  std::vector<std::optional<std::uint32_t>> threads_;
  std::vector<std::uint64_t> free_shared_;
};

}  // namespace ptxemu::allocator
