// Moving pure operations to where they hold fewer registers.
#pragma once

#include "allocator/code/code.h"

namespace ptxemu::allocator {

// The code is in SSA form. What is not movable keeps its order.
void move_toward_uses(Code& code);

}  // namespace ptxemu::allocator
