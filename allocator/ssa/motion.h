// Moving pure operations to where they hold fewer registers.
#pragma once

#include <cstdint>

#include "allocator/code/code.h"

namespace ptxemu::allocator {

// The code is in SSA form. What is not movable keeps its order.
void move_toward_uses(Code& code, std::uint32_t cap);

}  // namespace ptxemu::allocator
