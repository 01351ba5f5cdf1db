// Code motion: moving pure operations to where fewer registers stay live.
#pragma once

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// The function must be in SSA form. Operations that are not movable keep their order.
void move_toward_uses(ir::Function& function);

}  // namespace ptxemu::allocator
