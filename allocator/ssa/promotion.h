// Keeping local arrays in registers.
#pragma once

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// Turns the loads and stores of promotable arrays into copies, before SSA form. The arrays stay declared, so that other
// variables keep their addresses.
void promote_local_arrays(const isa::Module& module, ir::Function& function);

}  // namespace ptxemu::allocator
