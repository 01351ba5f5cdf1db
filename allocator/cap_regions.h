// The cap at each point of a function, which setmaxnreg changes.
#pragma once

#include <string>
#include <vector>

#include "allocator/budgets.h"
#include "allocator/passes/allocatable_sets.h"

namespace ptxemu::allocator {

// "setmaxnreg of line 12".
std::string directive_of(RegionCap limit);

// Where paths meet, the least cap holds. A call counts as a setmaxnreg.dec to the least operand that it can reach.
class CapRegions {
 public:
  CapRegions(const isa::Module& module, const isa::CallGraph& graph, Budgets& budgets);

  RegionCaps limits_in(isa::FunctionId id, const ir::Function& function) const;
  // Lowers each callee's cap to the cap in force at the call. Callers must be visited before their callees.
  void bound_callees(const ir::Function& function, const RegionCaps& limits);

 private:
  RegionCap after(const isa::Instruction& instruction, RegionCap before, std::uint32_t ceiling) const;

  const isa::Module& module_;
  const isa::CallGraph& graph_;
  Budgets& budgets_;
  std::vector<RegionCap> least_reached_;  // by function
};

}  // namespace ptxemu::allocator
