// Giving the registers that wgmma holds places of their own, which no later pass can change.
#pragma once

#include <vector>

#include "allocator/code/code.h"
#include "isa/held_registers.h"

namespace ptxemu::allocator {

// For each block, the places of the pinned values that are live or held.
using Pins = std::vector<isa::Along<RegisterMask>>;

bool has_products(const Code& code);

// Lets each product name values of its own, which are copied in before its fence and out after its wait. Then only
// those are pinned, and the input's registers can be spilled in between.
void copy_around_products(const isa::Module& module, Code& code);

// Gives a home to each value that a product holds, and takes it out of the operations' lists.
Pins pin_held_values(Code& code);

}  // namespace ptxemu::allocator
