// ptxas takes "a + 4" as any source operand, and computes it with an instruction of its own. So does the parser.
#pragma once

#include "isa/module.h"

namespace ptxemu::isa::text {

// Appends to the function's body the instructions that compute the sums among the operands of `next`, and gives it
// their results instead. A sum that is not of integers stays, for the validator to refuse.
void compute_sums_first(Instruction& next, Function& function);

}  // namespace ptxemu::isa::text
