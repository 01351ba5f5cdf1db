// The settings and sources of a wgmma's op.
#pragma once

#include <cstdint>

#include "emulator/instructions/matrix/fragment.h"
#include "emulator/instructions/matrix/shared_matrix.h"
#include "emulator/semantics/tensor_core.h"

namespace ptxemu::emulator {

inline constexpr std::uint32_t rows_per_warp = 16;
// D is computed in tiles of a warp's rows and this many columns.
inline constexpr std::uint32_t tile_columns = SharedMatrix::lines_per_read;
// In every shape and type, a row of A has this many bytes.
inline constexpr std::uint32_t row_bytes = 32;

// The op's results are the accumulators, and its sources are these. A is a descriptor, or four registers.
enum ProductSourceIndex : std::uint8_t { b_descriptor, scale_d, metadata, a_operand };

struct GroupProduct {
  tensor_core::Product tile;
  Fragment a;
  std::uint8_t selector = 0;  // which lanes in each four hold the metadata of a sparse A
  bool a_transposed = false;
  bool b_transposed = false;
  bool negated = false;

  FactorLayout layout_of(char factor) const {
    const auto bytes = static_cast<std::uint8_t>(a.bits / 8);
    if (factor == 'A') return {factor, bytes, row_bytes, a_transposed};
    return {factor, bytes, static_cast<std::uint8_t>(tile.k * bytes), b_transposed};
  }
  std::uint32_t registers_per_tile() const { return tile.d == isa::Type::f16 ? 2 : 4; }
};

}  // namespace ptxemu::emulator
