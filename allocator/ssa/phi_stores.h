// Storing the operands of spilled phis to their slots, on one edge.
#pragma once

#include <vector>

#include "allocator/ir/function.h"
#include "allocator/ssa/webs.h"

namespace ptxemu::allocator {

// A phi's result goes to a register, to its web's slot, or to both.
struct PhiInput {
  Value result = no_value;
  Value operand = no_value;
  bool to_register = false;
  bool to_slot = false;  // false if the operand shares that slot
};

// Phis take effect together, so a slot is written only after the other stores have read its old value. Where that is
// impossible, or a register still needs the old value, a copy of it replaces the operand in `inputs`. Otherwise the
// stores follow the order of `inputs`.
std::vector<Op> store_phis(ir::Function& function, Webs& webs, std::vector<PhiInput>& inputs);

}  // namespace ptxemu::allocator
