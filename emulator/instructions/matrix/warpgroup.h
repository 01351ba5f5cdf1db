// The decoder of wgmma, and what a mov has to know of it.
#pragma once

#include "emulator/instructions/decoders.h"
#include "emulator/machine/register_file.h"

namespace ptxemu::emulator {

Decoders warpgroup_decoders();

// For a mov that splits a word. Triton splits f16 accumulators before their wait and relies on ptxas to add one, so
// such a mov sees a sum that is still in flight.
void emit_reveal(Lowering& lowering, Slot word);

}  // namespace ptxemu::emulator
