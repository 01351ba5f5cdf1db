// Spilling predicates until they fit the predicate file.
#pragma once

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// The code is in SSA form before and after.
void fit_predicates(const isa::Module& module, ir::Function& function);

}  // namespace ptxemu::allocator
