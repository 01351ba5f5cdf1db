// Putting code into SSA form, and clearing out what is then seen to be needless.
#pragma once

#include "allocator/code/code.h"

namespace ptxemu::allocator {

// Every read must have a definition on all paths. Copies between registers disappear. Values that are in SSA form
// already stay as they are.
void convert_to_ssa(Code& code);

// Drops the phis and movable operations on which nothing else depends. The code is in SSA form.
void remove_dead_values(Code& code);

}  // namespace ptxemu::allocator
