// The default allocator: the passes on SSA form, in order.
#pragma once

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// Runs the optimising passes, which change what is computed where. The checker starts from their result.
void prepare_ssa(const isa::Module& module, ir::Function& function);

// Spills, then assigns both files.
void assign_on_ssa(ir::Function& function);

}  // namespace ptxemu::allocator
