// The part of wgmma that mov depends on.
#pragma once

#include "emulator/machine/register_file.h"

namespace ptxemu::emulator {

class Lowering;

// Makes an in-flight accumulator visible to a mov that splits it. Triton splits f16 accumulators before their wait, and
// relies on ptxas to insert one.
void emit_reveal(Lowering& lowering, Slot word);

}  // namespace ptxemu::emulator
