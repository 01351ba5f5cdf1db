// SSA construction and dead code elimination.
#pragma once

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// Every read must have a definition on all paths. Copies between registers disappear. Values that are in SSA form
// already stay as they are.
void convert_to_ssa(ir::Function& function);

// Drops the phis and movable operations on which nothing else depends. The code is in SSA form.
void remove_dead_values(ir::Function& function);

}  // namespace ptxemu::allocator
