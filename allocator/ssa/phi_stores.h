// Giving the phis that are in memory their operands, on one edge.
#pragma once

#include <vector>

#include "allocator/code/code.h"
#include "allocator/ssa/webs.h"

namespace ptxemu::allocator {

// A phi's result goes to a register, to its web's slot, or to both.
struct PhiInput {
  Value result = no_value;
  Value operand = no_value;
  bool to_register = false;
  bool to_slot = false;  // and the operand has another slot
};

// Phis act together, so a slot is written only after its old value has been read for the other stores. Where that
// cannot be, or a register still wants the old value, a copy takes its place in `inputs`. Stores go in the order of
// `inputs` otherwise.
std::vector<Op> store_phis(Code& code, Webs& webs, std::vector<PhiInput>& inputs);

}  // namespace ptxemu::allocator
