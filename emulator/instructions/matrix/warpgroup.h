// What a mov has to know of wgmma.
#pragma once

#include "emulator/machine/register_file.h"

namespace ptxemu::emulator {

class Lowering;

// For a mov that splits a word. Triton splits f16 accumulators before their wait and relies on ptxas to add one, so
// such a mov sees a sum that is still in flight.
void emit_reveal(Lowering& lowering, Slot word);

}  // namespace ptxemu::emulator
