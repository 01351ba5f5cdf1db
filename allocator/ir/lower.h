// Building the IR of a PTX function.
#pragma once

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// Returns the reachable code, with its edges split and its registers untyped. Each value is the register of the same
// number.
ir::Function lower(const isa::Function& function);

}  // namespace ptxemu::allocator
