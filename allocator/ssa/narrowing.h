// Narrowing: keeping a 32-bit value live instead of a 64-bit value that is computed from it.
#pragma once

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// A 64-bit value that is computed cheaply from one 32-bit value, such as a widened index or an address from a
// parameter and an index, is computed again for each use. Its low half, where that is the same value, is not computed
// at all. The code is in SSA form, and is left with dead values.
void narrow_live_ranges(const isa::Module& module, ir::Function& function);

}  // namespace ptxemu::allocator
