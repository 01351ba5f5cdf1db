#include "emulator/semantics/tensor_map.h"

#include <fmt/core.h>

#include <bit>

namespace ptxemu::emulator {
namespace {

// The layout is officially opaque, but libraries copy half of a map or clear a bit in it, so this matches the GPU's.
// Counts are stored minus one, and strides in units of 16 bytes.
struct PackedMap {
  std::uint64_t address = 0;
  std::uint32_t im2col : 1 = 0;
  std::uint32_t unused : 3 = 0;
  std::uint32_t rank : 3 = 0;
  std::uint32_t type : 4 = 0;
  std::uint32_t interleave : 2 = 0;
  std::uint32_t swizzle : 2 = 0;
  std::uint32_t fills_with_nan : 1 = 0;
  std::uint32_t tf32 : 1 = 0;
  std::uint32_t l2_promotion : 2 = 0;
  std::uint32_t swizzle_atomicity : 2 = 0;
  std::uint32_t hints : 11 = 0;
  std::array<std::uint32_t, 4> strides{};
  std::uint32_t tops_of_strides = 0;  // four bits each
  std::array<std::uint32_t, 5> extents{};
  std::array<std::uint8_t, 8> steps_and_boxes{};  // 3-bit steps, then from byte 3 a byte for each box size
  std::array<std::uint8_t, 68> rest{};
};

constexpr std::uint32_t first_box = 3;
constexpr std::uint32_t tf32_distance = static_cast<int>(TensorType::tf32) - static_cast<int>(TensorType::f32);

std::optional<std::string> flaw_of_dimension(const TensorMap& map, std::uint32_t index, std::uint32_t alignment) {
  const auto& [extent, stride, box, step] = map.dimensions[index];
  const auto outside = [&](std::string_view what, std::uint64_t value, std::uint64_t most) {
    return fmt::format("the {} of dimension {} is {}, but must be from 1 to {}", what, index, value, most);
  };
  constexpr std::uint64_t largest_extent = std::uint64_t{1} << 32;
  if (extent == 0 || extent > largest_extent) return outside("size", extent, largest_extent);
  if (box == 0 || box > TensorMap::largest_box) return outside("box", box, TensorMap::largest_box);
  if (step == 0 || step > TensorMap::largest_step) return outside("element stride", step, TensorMap::largest_step);
  if (index != 0 && (stride % alignment != 0 || stride >> 40 != 0)) {
    return fmt::format("the stride of dimension {} is {} bytes, but must be a multiple of {} below 2^40", index, stride,
                       alignment);
  }
  return std::nullopt;
}

std::optional<std::string> flaw_of_layout(const TensorMap& map) {
  if (map.interleave != Interleave::none) {
    if (map.rank < 3) return "an interleaved tensor must have at least 3 dimensions";
    if (map.interleave == Interleave::bytes32 && map.swizzle != Swizzle::bytes32) {
      return "the 32-byte interleave needs the 32-byte swizzle";
    }
    return std::nullopt;
  }
  const std::uint32_t row = map.dimensions[0].box * map.unit();
  if (row % 16 != 0) return fmt::format("a row of the box has {} bytes, which is not a multiple of 16", row);
  if (map.swizzle != Swizzle::none && row > span_of(map.swizzle)) {
    return fmt::format("a row of the box has {} bytes, which is more than the swizzle's {}", row, span_of(map.swizzle));
  }
  return std::nullopt;
}

}  // namespace

std::uint32_t bytes_of(TensorType type) {
  using enum TensorType;
  if (type == u8) return 1;
  if (type == u16 || type == f16 || type == bf16) return 2;
  return type == u64 || type == s64 || type == f64 ? 8 : 4;
}

std::uint32_t TensorMap::unit() const {
  if (interleave == Interleave::none) return bytes_of(type);
  return interleave == Interleave::bytes16 ? 16 : 32;
}

std::optional<std::string> flaw_of(const TensorMap& map) {
  if (map.rank == 0 || map.rank > TensorMap::most_dimensions) {
    return fmt::format("a tensor has 1 to {} dimensions, not {}", TensorMap::most_dimensions, map.rank);
  }
  const std::uint32_t alignment = map.interleave == Interleave::bytes32 ? 32 : 16;
  if (map.address % alignment != 0) {
    return fmt::format("the tensor's address {:#x} is not a multiple of {}", map.address, alignment);
  }
  for (std::uint32_t index = 0; index < map.rank; ++index) {
    if (auto flaw = flaw_of_dimension(map, index, alignment)) return flaw;
  }
  if (map.fills_with_nan && map.type < TensorType::f16) return "only a tensor of floats can be filled with NaN";
  return flaw_of_layout(map);
}

TensorMapBytes pack(const TensorMap& map) {
  PackedMap packed{.address = map.address};
  packed.rank = map.rank - 1;
  packed.tf32 = map.type >= TensorType::tf32 ? 1 : 0;
  packed.type = static_cast<std::uint32_t>(map.type) - packed.tf32 * tf32_distance;
  packed.interleave = static_cast<std::uint32_t>(map.interleave);
  packed.swizzle = static_cast<std::uint32_t>(map.swizzle);
  packed.fills_with_nan = map.fills_with_nan ? 1 : 0;
  std::uint32_t steps = 0;
  for (std::uint32_t i = 0; i < TensorMap::most_dimensions; ++i) {
    const auto& [extent, stride, box, step] = map.dimensions[i];
    packed.extents[i] = static_cast<std::uint32_t>(extent - 1);
    packed.steps_and_boxes[first_box + i] = static_cast<std::uint8_t>(box - 1);
    steps |= (step - 1) % 8 << 3 * i;
    if (i == 0) continue;
    packed.strides[i - 1] = static_cast<std::uint32_t>(stride >> 4);
    packed.tops_of_strides |= (stride >> 36) % 16 << 4 * (i - 1);
  }
  packed.steps_and_boxes[0] = static_cast<std::uint8_t>(steps);
  packed.steps_and_boxes[1] = static_cast<std::uint8_t>(steps >> 8);
  return std::bit_cast<TensorMapBytes>(packed);
}

std::optional<TensorMap> unpack(const TensorMapBytes& bytes) {
  const auto packed = std::bit_cast<PackedMap>(bytes);
  const auto stored = static_cast<TensorType>(packed.type);
  const bool known_type =
      packed.tf32 != 0 ? stored == TensorType::f32 || stored == TensorType::f32_ftz : stored < TensorType::tf32;
  if (!known_type || packed.im2col != 0 || packed.swizzle_atomicity != 0 || packed.interleave > 2) return std::nullopt;

  TensorMap map{.address = packed.address,
                .type = static_cast<TensorType>(packed.type + packed.tf32 * tf32_distance),
                .rank = packed.rank + 1U,
                .interleave = static_cast<Interleave>(packed.interleave),
                .swizzle = static_cast<Swizzle>(packed.swizzle),
                .fills_with_nan = packed.fills_with_nan != 0};
  const std::uint32_t steps = packed.steps_and_boxes[0] | packed.steps_and_boxes[1] << 8;
  for (std::uint32_t i = 0; i < TensorMap::most_dimensions; ++i) {
    map.dimensions[i] = {.extent = packed.extents[i] + std::uint64_t{1},
                         .box = packed.steps_and_boxes[first_box + i] + 1U,
                         .step = (steps >> 3 * i) % 8 + 1};
    if (i == 0) continue;
    const std::uint64_t top = (packed.tops_of_strides >> 4 * (i - 1)) % 16;
    map.dimensions[i].stride = (top << 32 | packed.strides[i - 1]) << 4;
  }
  return map;
}

}  // namespace ptxemu::emulator
