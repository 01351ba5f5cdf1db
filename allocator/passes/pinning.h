// Pinning (precolouring): the values that wgmma holds get fixed registers, which no later pass can change.
#pragma once

#include <vector>

#include "allocator/ir/function.h"
#include "isa/held_registers.h"

namespace ptxemu::allocator {

// For each block, the registers of the pinned values that are live or held.
using PinnedRegisters = std::vector<isa::BlockFacts<RegisterMask>>;

bool has_products(const ir::Function& function);

// Gives each wgmma its own copies of its operands, made before its fence and copied back after its wait. Only the
// copies are then pinned, so the input's registers can be spilled in between.
void copy_around_products(const isa::Module& module, ir::Function& function);

// Gives a fixed register to each value that a wgmma holds, and removes the value from the operations' uses and defs.
PinnedRegisters pin_held_values(ir::Function& function);

}  // namespace ptxemu::allocator
