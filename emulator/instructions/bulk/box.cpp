#include "emulator/instructions/bulk/box.h"

#include <algorithm>

namespace ptxemu::emulator {
namespace {

// Without an interleave, the first dimension's element stride is ignored.
std::uint32_t step_of(const TensorMap& map, std::uint32_t dimension) {
  return dimension == 0 && map.interleave == Interleave::none ? 1 : map.dimensions[dimension].step;
}

std::uint32_t count_along(const TensorMap& map, std::uint32_t dimension) {
  // In an interleaved tensor, the second-to-last dimension counts slices of channels, and a box has only one slice.
  if (map.interleave != Interleave::none && dimension == map.rank - 2) return 1;
  return (map.dimensions[dimension].box - 1) / step_of(map, dimension) + 1;
}

std::uint64_t rows_of(const TensorMap& map) {
  std::uint64_t rows = 1;
  for (std::uint32_t dimension = 1; dimension < map.rank; ++dimension) rows *= count_along(map, dimension);
  return rows;
}

std::uint32_t row_size(const TensorMap& map) { return count_along(map, 0) * map.unit(); }

// A row that is narrower than its swizzle still takes a whole span.
std::uint32_t pitch_of(const TensorMap& map) {
  return map.interleave == Interleave::none ? std::max(row_size(map), span_of(map.swizzle)) : row_size(map);
}

// The address of the tensor row that holds a row of the box, or nothing if that is outside the tensor.
std::optional<std::uint64_t> tensor_row(const TensorMap& map, const TensorCoordinates& corner, std::uint32_t row) {
  std::uint64_t address = map.address;
  for (std::uint32_t dimension = 1; dimension < map.rank; ++dimension) {
    const std::uint32_t count = count_along(map, dimension);
    const std::uint64_t index = std::int64_t{corner[dimension]} + std::int64_t{row % count} * step_of(map, dimension);
    if (index >= map.dimensions[dimension].extent) return std::nullopt;
    address += index * map.dimensions[dimension].stride;
    row /= count;
  }
  return address;
}

// Splits a run into chunks, since a swizzle scatters them.
void add_swizzled(std::vector<BoxRun>& runs, BoxRun run, Swizzle swizzle) {
  while (run.size != 0) {
    const std::uint32_t size =
        swizzle == Swizzle::none ? run.size : std::min(run.size, swizzle_chunk - run.shared % swizzle_chunk);
    runs.push_back({swizzled(run.shared, swizzle), run.global, size});
    run.shared += size;
    run.size -= size;
    if (run.global) *run.global += size;
  }
}

}  // namespace

std::uint64_t footprint_of(const TensorMap& map) { return (rows_of(map) - 1) * pitch_of(map) + row_size(map); }

std::vector<BoxRun> runs_of(const TensorMap& map, const TensorCoordinates& corner, std::uint32_t shared_address) {
  const std::uint32_t unit = map.unit();
  const std::uint32_t count = count_along(map, 0);
  const std::int64_t step = step_of(map, 0);
  const auto extent = static_cast<std::int64_t>(map.dimensions[0].extent);
  std::vector<BoxRun> runs;
  for (std::uint32_t row = 0, rows = rows_of(map); row < rows; ++row) {
    const std::optional<std::uint64_t> start = tensor_row(map, corner, row);
    // A row splits into the parts before, inside and after the tensor. With an element stride, it splits into single
    // units.
    for (std::uint32_t done = 0; done < count;) {
      const std::int64_t index = corner[0] + done * step;
      const bool inside = start && index >= 0 && index < extent;
      const std::int64_t alike = step > 1 ? 1 : inside ? extent - index : index < 0 ? -index : count;
      const auto units = static_cast<std::uint32_t>(std::min<std::int64_t>(alike, count - done));
      add_swizzled(runs,
                   {.shared = shared_address + row * pitch_of(map) + done * unit,
                    .global = inside ? std::optional(*start + index * unit) : std::nullopt,
                    .size = units * unit},
                   map.swizzle);
      done += units;
    }
  }
  return runs;
}

}  // namespace ptxemu::emulator
