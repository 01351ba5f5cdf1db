// Fast paths for integer arithmetic. If the result is affine, they compute it once per block from the sources' tags.
// Each takes the same operands as the op's slow path, and is null for a type that it does not handle.
#pragma once

#include "emulator/machine/op.h"
#include "emulator/semantics/comparison.h"
#include "isa/types.h"

namespace ptxemu::emulator::fast_path {

FastPath add(isa::Type type);
FastPath sub(isa::Type type);
FastPath mul_lo(isa::Type type);
FastPath mad_lo(isa::Type type);
FastPath mul_wide(isa::Type type);
FastPath mad_wide(isa::Type type);
// For these two, the op's settings hold the shift count.
FastPath shl_by(isa::Type type);
FastPath mul_wide_by_power(isa::Type type);
// These two have a tagged result only if the bits that they keep are the same in all threads.
FastPath shr_by(isa::Type type);
FastPath shf_l_by();
// Adds or subtracts words with a carry, if all threads have the same carry, in and out.
FastPath with_carry(bool subtracts);
// Extends 32 bits to 64.
FastPath sign_extension();
// Handles eq, ne, lt and le, when the result is the same in all threads.
FastPath setp(Comparison comparison, isa::Type type);

}  // namespace ptxemu::emulator::fast_path
