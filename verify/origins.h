// Maps each instruction of allocated code to the original's instruction, by its origin comment.
#pragma once

#include <unordered_map>

#include "isa/instruction.h"
#include "isa/module.h"
#include "verify/locations.h"

namespace ptxemu::verify {

using Origins = std::unordered_map<const isa::Instruction*, InstructionRef>;

// Leaves out spill code, and instructions whose operands no longer match their origin's.
Origins match_origins(const isa::Module& original, const isa::Module& rewrite);

// Whether the rewrite is allocated code that keeps the original's rounding, and the order of its stores and atomics.
bool is_allocation_of(const isa::Module& original, const isa::Module& rewrite);

}  // namespace ptxemu::verify
