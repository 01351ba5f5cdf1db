// What a transfer can do to its elements besides copying them.
#pragma once

#include <cstdint>

#include "emulator/machine/transfers.h"
#include "emulator/semantics/tensor_map.h"

namespace ptxemu::emulator {

enum class Reduction : std::uint8_t { add, min, max, inc, dec, bit_and, bit_or, bit_xor };

// Returns null if the type does not support the reduction.
Transfer::Writer reducer_for(Reduction reduction, TensorType type);

// Rounds to nearest even. NaNs stay NaNs, and infinities stay infinite.
void round_to_tf32(const Transfer::Piece& piece);

}  // namespace ptxemu::emulator
