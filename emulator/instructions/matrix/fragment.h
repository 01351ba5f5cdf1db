// How a matrix is spread over the registers of a warp.
#pragma once

#include <algorithm>
#include <cstdint>

#include "emulator/decode/lowering.h"

namespace ptxemu::emulator {

// A is m by k, and B is k by n.
struct MatrixShape {
  std::uint32_t m = 0;
  std::uint32_t n = 0;
  std::uint32_t k = 0;
};

// Takes a modifier such as .m16n8k16, and .sync and .aligned.
MatrixShape take_shape(Lowering& lowering);
// Takes the next of .row and .col.
bool take_row_major(Lowering& lowering);

// Emits an op that all the lanes of a warp run together.
void emit_for_warp(Lowering& lowering, const Operation& operation, Slots results, Slots sources,
                   Settings settings = {});
// Throws a Fault unless the warp has all its lanes: the manual defines no result without them.
void require_whole_warp(const LaneSet& lanes, std::uint32_t warp);

struct MatrixIndex {
  std::uint32_t row = 0;
  std::uint32_t column = 0;
};

// B is transposed, so that the rows of both factors run along k. An element's position is the sum of a part that
// depends on its lane and a part that depends on its index in the lane.
struct Fragment {
  enum class Layout : std::uint8_t {
    // These are laid out in tiles of 8 rows, where four lanes share a row.
    a,
    b,
    sum,
    // The four products of mma.m8n8k4 on f16, stacked. A lane has a row, or half a column, or some of each.
    quad_rows,
    quad_columns,
    quad_f32_sum,
  };

  Layout layout = Layout::a;
  std::uint8_t bits = 0;  // of an element
  std::uint8_t rows = 0;
  std::uint8_t columns = 0;

  std::uint32_t per_lane() const { return rows * columns / warp_size; }
  std::uint32_t per_register() const { return std::max(32U / bits, 1U); }
  std::uint32_t registers() const { return per_lane() / per_register(); }

  // wmma's m8n32k16 is its m32n8k16 transposed, so a register of its sum runs down a column.
  bool is_transposed_sum() const { return layout == Layout::sum && columns == 32; }

  MatrixIndex of_lane(std::uint32_t lane) const;
  MatrixIndex of_index(std::uint32_t index) const;
};

// Elements of type b1 are handled 32 at a time, as one word.
inline std::uint8_t element_bits(isa::Type type) { return type == isa::Type::b1 ? 32 : isa::bits_of(type); }

// The four bits that say which half of a chunk of a sparse row is stored. They are in the lanes that `selector` picks
// from each group of four.
struct MetadataField {
  std::uint32_t lane = 0;
  std::uint32_t shift = 0;
};
std::uint32_t sparse_chunks_of(const Fragment& a);
MetadataField metadata_field(const Fragment& a, std::uint32_t selector, std::uint32_t row, std::uint32_t chunk);

// Finds the column of each element of A, row by row. A is sparse if it has fewer than k columns.
void find_columns(const Fragment& a, std::uint32_t k, const Row& metadata, std::uint32_t selector,
                  std::uint8_t* columns);

// These copy between a warp's registers and a row-major array of the elements' bits.
void gather(RegisterFile& file, std::uint32_t warp, const Fragment& fragment, const Slot* slots, std::uint64_t* matrix);
void scatter(RegisterFile& file, std::uint32_t warp, const Fragment& fragment, const Slot* slots,
             const std::uint64_t* matrix);

}  // namespace ptxemu::emulator
