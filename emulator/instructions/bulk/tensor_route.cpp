#include "emulator/instructions/bulk/tensor_route.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "emulator/machine/fault.h"
#include "emulator/machine/observation.h"
#include "emulator/semantics/float/floating.h"

namespace ptxemu::emulator {
namespace {

using isa::Space;
using support::ErrorKind;

constexpr std::uint32_t box_alignment = 128;

// One row of the fill value for elements outside the tensor.
using Fill = std::array<std::uint16_t, TensorMap::largest_box * 32 / 2>;
constexpr Fill zeros{};
constexpr Fill nans = [] {
  Fill fill{};
  fill.fill(floating::out_of_bounds_nan);
  return fill;
}();

TensorMap read_map(BlockState& block, ThreadId thread, const TensorCopy& copy) {
  const Request request{thread, Space::generic, copy.map, tensor_map_size, Access::load};
  const Space space = block.memory.resolve(request).space;
  if (space == Space::local || space == Space::shared) {
    throw Fault(ErrorKind::trap, thread, fmt::format("the tensor map is in {} memory", isa::name_of(space)),
                "it must be in global or constant memory, or be a __grid_constant__ parameter");
  }
  const TensorMap map = unpack_at(block.bytes_of(request, tensor_map_alignment), thread, copy.map);
  if (block.observation && space == Space::global) block.observation->read_tensor_map(request);
  if (map.rank != copy.rank) {
    throw Fault(ErrorKind::trap, thread,
                fmt::format("a copy in {} dimensions, with a tensor map that has {}", copy.rank, map.rank));
  }
  if (const auto flaw = flaw_of(map)) throw Fault(ErrorKind::trap, thread, "invalid tensor map: " + *flaw);
  return map;
}

void check_box(const Route& route, BlockState& block, const TensorCopy& copy, const TensorMap& map) {
  const bool loads = route.to == Space::shared;
  const std::uint64_t footprint = footprint_of(map);
  if (footprint > block.context.architecture.max_shared_per_block) {
    throw Fault(ErrorKind::out_of_bounds, route.thread,
                fmt::format("a box of {} bytes does not fit in shared memory", footprint));
  }
  block.bytes_of({route.thread, Space::shared, copy.shared, static_cast<std::uint32_t>(footprint),
                  loads ? Access::store : Access::load, route.cluster_wide},
                 box_alignment);
  if (const std::int64_t offset = std::int64_t{copy.corner[0]} * map.unit(); offset % 16 != 0) {
    throw Fault(ErrorKind::misaligned, route.thread, fmt::format("the box starts {} bytes into its rows", offset),
                "the first coordinate must come to a multiple of 16 bytes");
  }
  if (!loads && std::ranges::min(copy.corner) < 0) {
    throw Fault(ErrorKind::trap, route.thread, "a box is stored at a negative coordinate",
                "only a load may start before the tensor");
  }
}

// A GPU stores whole chunks, so it overwrites the padding of a row that ends inside a chunk. Padding past the end of a
// buffer is harmless there, so it is skipped here.
void add_stores(Route& route, BlockState& block, const TensorCopy& copy, TensorMap map) {
  const std::uint64_t row = map.dimensions[0].extent * map.unit();
  const std::uint64_t padding = isa::round_up(row, swizzle_chunk) - row;
  map.dimensions[0].extent += padding / map.unit();
  for (BoxRun run : runs_of(map, copy.corner, static_cast<std::uint32_t>(copy.shared))) {
    if (!run.global) continue;
    if (padding != 0) {
      const Window buffer = block.window_of({route.thread, Space::global, *run.global, 1, Access::store});
      const std::uint64_t room = buffer.start + buffer.size - *run.global;
      run.size = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(room, run.size - padding, run.size));
    }
    route.legs.push_back({*run.global, run.shared, run.size});
  }
}

}  // namespace

TensorMap unpack_at(const std::byte* bytes, ThreadId thread, std::uint64_t address) {
  TensorMapBytes packed;
  std::memcpy(packed.data(), bytes, packed.size());
  if (const std::optional<TensorMap> map = unpack(packed)) return *map;
  throw Fault(ErrorKind::trap, thread, fmt::format("the bytes at {:#x} are not a tiled tensor map", address),
              "im2col maps, types narrower than a byte and swizzles of other than 16-byte chunks are not supported");
}

void add_box(Route& route, BlockState& block, const TensorCopy& copy) {
  const TensorMap map = read_map(block, route.thread, copy);
  check_box(route, block, copy, map);
  const bool loads = route.to == Space::shared;
  if (loads && map.type >= TensorType::tf32) route.writer = &round_to_tf32;
  if (copy.reduction) {
    route.writer = reducer_for(*copy.reduction, map.type);
    if (route.writer == nullptr) {
      throw Fault(ErrorKind::trap, route.thread, "the tensor map's type of element does not have this reduction");
    }
  }
  route.own_bytes = std::as_bytes(std::span(map.fills_with_nan ? nans : zeros));
  if (!loads) return add_stores(route, block, copy, map);
  for (const BoxRun& run : runs_of(map, copy.corner, static_cast<std::uint32_t>(copy.shared))) {
    route.legs.push_back({run.shared, run.global, run.size});
  }
}

}  // namespace ptxemu::emulator
