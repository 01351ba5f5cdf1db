// Lowering the pressure on the predicate file to what it holds.
#pragma once

#include "allocator/code/code.h"

namespace ptxemu::allocator {

// The code is in SSA form before and after.
void fit_predicates(const isa::Module& module, Code& code);

}  // namespace ptxemu::allocator
