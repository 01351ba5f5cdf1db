// Handlers that do integer arithmetic once for a whole block, on the tags of its sources, where the result is affine
// too. Each takes the operands of the op that it stands in for, and is null for a type that has none.
#pragma once

#include "emulator/machine/op.h"
#include "emulator/semantics/comparison.h"
#include "isa/types.h"

namespace ptxemu::emulator::shortcut {

Shortcut add(isa::Type type);
Shortcut sub(isa::Type type);
Shortcut mul_lo(isa::Type type);
Shortcut mad_lo(isa::Type type);
Shortcut mul_wide(isa::Type type);
Shortcut mad_wide(isa::Type type);
// These two have a count as their settings.
Shortcut shl_by(isa::Type type);
Shortcut mul_wide_by_power(isa::Type type);
// From 32 bits to 64.
Shortcut sign_extension();
// For eq, ne, lt and le, where all threads agree.
Shortcut setp(Comparison comparison, isa::Type type);

}  // namespace ptxemu::emulator::shortcut
