// Handlers that do integer arithmetic once for a whole block, on the tags of its sources, where the result is affine
// too. Each takes the operands of the op that it stands in for, and is null for a type that has none.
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
// These two have a count as their settings.
FastPath shl_by(isa::Type type);
FastPath mul_wide_by_power(isa::Type type);
// From 32 bits to 64.
FastPath sign_extension();
// For eq, ne, lt and le, where all threads agree.
FastPath setp(Comparison comparison, isa::Type type);

}  // namespace ptxemu::emulator::fast_path
