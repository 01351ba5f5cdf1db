// The manual's fragment layouts, as a few rules. It leaves those of wmma unspecified, and they follow the same rules
// here.
#include "emulator/instructions/matrix/fragment.h"

#include <fmt/core.h>

#include <charconv>
#include <string_view>
#include <utility>

#include "emulator/machine/fault.h"

namespace ptxemu::emulator {
namespace {

using Layout = Fragment::Layout;

// The number that follows `letter` in `word`, or 0 if there is none.
std::uint32_t dimension(std::string_view word, char letter) {
  std::uint32_t size = 0;
  const std::size_t at = word.find(letter);
  if (at != std::string_view::npos) std::from_chars(word.data() + at + 1, word.data() + word.size(), size);
  return size;
}

// How many neighbouring elements of a tile's row one lane has.
std::uint32_t run_of(const Fragment& fragment) { return fragment.layout == Layout::sum ? 2 : fragment.per_register(); }

std::uint32_t offset_of(const Fragment& fragment, MatrixIndex place) {
  return place.row * fragment.columns + place.column;
}

Row lane_offsets(const Fragment& fragment) {
  Row offsets;
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) offsets[lane] = offset_of(fragment, fragment.of_lane(lane));
  return offsets;
}

std::uint32_t element_mask(const Fragment& fragment) { return ~0U >> (32 - std::min<int>(fragment.bits, 32)); }

std::uint32_t kept_per_chunk(const Fragment& a) { return a.bits == 32 ? 1 : a.bits == 4 ? 4 : 2; }

}  // namespace

MatrixShape take_shape(Lowering& lowering) {
  lowering.take_any({"sync", "aligned"});
  for (const std::string_view word : lowering.untaken()) {
    const MatrixShape shape{dimension(word, 'm'), dimension(word, 'n'), dimension(word, 'k')};
    if (shape.m != 0 && shape.n != 0 && lowering.take(word)) return shape;
  }
  lowering.unsupported();
}

bool take_row_major(Lowering& lowering) {
  return lowering.take_choice<bool>({{"row", true}, {"col", false}}).value_or(true);
}

void emit_for_warp(Lowering& lowering, const Operation& operation, Slots results, Slots sources, Settings settings) {
  lowering.emit_collective(operation, lowering.constant(all_lanes), std::move(results), std::move(sources), settings);
}

void require_whole_warp(const LaneSet& lanes, std::uint32_t warp) {
  if (lanes[warp] == all_lanes) return;
  throw Fault(support::ErrorKind::deadlock, ThreadId{warp, *SetBits(lanes[warp])},
              fmt::format("a matrix instruction waits for all 32 lanes of a warp, but lanes {:#010x} have exited or "
                          "were never launched",
                          ~lanes[warp]),
              "launch whole warps, and let no lane return before the warp's last matrix instruction");
}

MatrixIndex Fragment::of_lane(std::uint32_t lane) const {
  if (is_transposed_sum()) return {lane % 4 * 2, lane / 4};
  // Lanes 4q to 4q + 3 have the first four rows of product q, and the lanes 16 above them have the rest.
  const std::uint32_t quad_row = lane / 4 % 4 * 8 + lane / 16 * 4;
  switch (layout) {
    case Layout::quad_rows: return {quad_row + lane % 4, 0};
    case Layout::quad_columns: return {quad_row, lane % 4};
    case Layout::quad_f32_sum: return {quad_row + (lane & 1), lane & 2};
    default: return {lane / 4, lane % 4 * run_of(*this)};
  }
}

MatrixIndex Fragment::of_index(std::uint32_t index) const {
  if (layout == Layout::quad_rows) return {0, index};
  if (layout == Layout::quad_columns) return {index, 0};
  if (layout == Layout::quad_f32_sum) return {index & 2, index & 5};
  if (is_transposed_sum()) return {index % 2, index / 2 * 8};

  // Tiles go down a band of rows, then across it, and then on to the next band.
  const std::uint32_t run = run_of(*this);
  const std::uint32_t down = (layout == Layout::b && rows != 32) || rows == 8 ? 1 : 2;
  const std::uint32_t across = columns / (4 * run);
  const std::uint32_t tile = index / run;
  return {8 * (tile % down + tile / (down * across) * down), tile / down % across * 4 * run + index % run};
}

std::uint32_t sparse_chunks_of(const Fragment& a) { return a.columns / kept_per_chunk(a); }

MetadataField metadata_field(const Fragment& a, std::uint32_t selector, std::uint32_t row, std::uint32_t chunk) {
  const std::uint32_t first = selector * sparse_chunks_of(a) / 4 + row % 8 * 4;
  // A lane describes four chunks of two rows; or, for 8 bits and less, eight chunks of one row.
  if (a.bits >= 16) return {first + chunk / 4, 4 * (chunk % 4 + row / 8 * 4)};
  return {first + row / 8 + chunk / 8 * 2, 4 * (chunk % 8)};
}

void find_columns(const Fragment& a, std::uint32_t k, const Row& metadata, std::uint32_t selector,
                  std::uint8_t* columns) {
  if (a.columns == k) {
    const std::uint32_t count = a.rows * k;
    for (std::uint32_t i = 0; i < count; ++i) columns[i] = i & (k - 1);
    return;
  }
  // Each two bits of metadata name a quarter of a chunk: an element, a pair of 4-bit ones, or half of a tf32.
  const std::uint32_t kept = kept_per_chunk(a);
  const std::uint32_t chunks = sparse_chunks_of(a);
  for (std::uint32_t row = 0; row < a.rows; ++row) {
    for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) {
      const auto [lane, shift] = metadata_field(a, selector, row, chunk);
      const std::uint32_t indices = metadata[lane] >> shift;
      for (std::uint32_t i = 0; i < kept; ++i) {
        const std::uint32_t quarter = indices >> 2 * (2 * i / kept) & 3;
        *columns++ = 2 * kept * chunk + quarter * kept / 2 + (kept == 4 ? i % 2 : 0);
      }
    }
  }
}

void gather(RegisterFile& file, std::uint32_t warp, const Fragment& fragment, const Slot* slots,
            std::uint64_t* matrix) {
  const Row offsets = lane_offsets(fragment);
  const std::uint32_t mask = element_mask(fragment);
  for (std::uint32_t index = 0; index < fragment.per_lane(); ++index) {
    const Slot slot = slots[index / fragment.per_register()];
    const std::uint32_t shift = index * fragment.bits % 32;
    std::uint64_t* first = matrix + offset_of(fragment, fragment.of_index(index));
    const Row& low = file.row(warp, slot);
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) first[offsets[lane]] = low[lane] >> shift & mask;
    if (fragment.bits != 64) continue;
    const Row& high = file.row(warp, slot, 1);
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) first[offsets[lane]] |= std::uint64_t{high[lane]} << 32;
  }
}

void scatter(RegisterFile& file, std::uint32_t warp, const Fragment& fragment, const Slot* slots,
             const std::uint64_t* matrix) {
  const Row offsets = lane_offsets(fragment);
  const std::uint32_t mask = element_mask(fragment);
  for (std::uint32_t index = 0; index < fragment.per_lane(); ++index) {
    const Slot slot = slots[index / fragment.per_register()];
    const std::uint32_t shift = index * fragment.bits % 32;
    const std::uint64_t* first = matrix + offset_of(fragment, fragment.of_index(index));
    Row& low = file.row(warp, slot);
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      low[lane] = (low[lane] & ~(mask << shift)) | (first[offsets[lane]] & mask) << shift;
    }
    if (fragment.bits != 64) continue;
    Row& high = file.row(warp, slot, 1);
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) high[lane] = first[offsets[lane]] >> 32;
  }
}

}  // namespace ptxemu::emulator
