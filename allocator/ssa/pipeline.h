// The default allocator: the passes on SSA form, in order.
#pragma once

#include "allocator/code/code.h"

namespace ptxemu::allocator {

// The passes that change what is computed where. The checker starts from their result.
void prepare_ssa(const isa::Module& module, Code& code);

// Spills, then assigns both files.
void assign_on_ssa(Code& code);

}  // namespace ptxemu::allocator
