// Which instruction of the original each one of an allocation stands for, going by its origin comment.
#pragma once

#include <unordered_map>

#include "isa/module.h"
#include "verify/locations.h"

namespace ptxemu::verify {

using Origins = std::unordered_map<const isa::Instruction*, InstructionRef>;

// It leaves out spill code, and what no longer has the operands of its origin.
Origins match_origins(const isa::Module& original, const isa::Module& rewrite);

// Whether the rewrite is allocated code that keeps the order of the original's stores and atomics.
bool is_allocation_of(const isa::Module& original, const isa::Module& rewrite);

}  // namespace ptxemu::verify
