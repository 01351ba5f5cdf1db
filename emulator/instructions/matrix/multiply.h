// The settings of an mma op.
#pragma once

#include <cstdint>

#include "emulator/instructions/matrix/fragment.h"
#include "emulator/semantics/tensor_core.h"

namespace ptxemu::emulator {

// The op's sources are the registers of a, b and c, and then any metadata.
struct Multiplication {
  tensor_core::Product product;
  Fragment d, a, b, c;
  // Which lanes in each group of four hold the metadata of a sparse A.
  std::uint8_t selector = 0;
};

}  // namespace ptxemu::emulator
