// Finds code that never ran and that the original does not explain, where a side is machine code.
#pragma once

#include <vector>

#include "verify/unrun_code.h"

namespace ptxemu::verify {

// The rewrite's instructions that never ran, of the opcodes that it has more of than the original's machine code. For
// an original in PTX, that is the closest of ptxas's usual builds. With no such code, nothing is explained.
std::vector<const isa::Instruction*> unrun_and_unexplained(const CoveredCode& original, const CoveredCode& rewrite);

}  // namespace ptxemu::verify
