// From a function to blocks of operations.
#pragma once

#include "allocator/code/code.h"

namespace ptxemu::allocator {

// The reachable code, with its edges split and its registers untyped. Each value is the register of the same number.
Code lower(const isa::Function& function);

}  // namespace ptxemu::allocator
