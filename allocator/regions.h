// The cap at each point of a function, which setmaxnreg changes.
#pragma once

#include <string>
#include <vector>

#include "allocator/budgets.h"
#include "allocator/code/rooms.h"

namespace ptxemu::allocator {

// "setmaxnreg of line 12".
std::string directive_of(Limit limit);

// Where paths meet, the least cap holds. A call counts as a setmaxnreg.dec to the least operand that it can reach.
class Regions {
 public:
  Regions(const isa::Module& module, const isa::CallGraph& graph, Budgets& budgets);

  Limits limits_in(isa::FunctionId id, const Code& code) const;
  // Lowers the cap of all that the code calls to that of the call. Callers must come before their callees.
  void bound_callees(const Code& code, const Limits& limits);

 private:
  Limit after(const isa::Instruction& instruction, Limit before, std::uint32_t ceiling) const;

  const isa::Module& module_;
  const isa::CallGraph& graph_;
  Budgets& budgets_;
  std::vector<Limit> least_reached_;  // by function
};

}  // namespace ptxemu::allocator
