// A tensor map describes the tensor that a tiled copy moves a box of, and that box's layout in shared memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "emulator/semantics/swizzle.h"

namespace ptxemu::emulator {

inline constexpr std::uint32_t tensor_map_size = 128;
inline constexpr std::uint32_t tensor_map_alignment = 64;
using TensorMapBytes = std::array<std::byte, tensor_map_size>;

// These two are numbered as in tensormap.replace.
enum class TensorType : std::uint8_t { u8, u16, u32, s32, u64, s64, f16, f32, f32_ftz, f64, bf16, tf32, tf32_ftz };
enum class Interleave : std::uint8_t { none, bytes16, bytes32 };

// CUtensorMapDataType numbers them differently.
inline constexpr auto tensor_types_in_driver_order = [] {
  using enum TensorType;
  return std::array{u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32_ftz, tf32, tf32_ftz};
}();

std::uint32_t bytes_of(TensorType type);

struct TensorMap {
  static constexpr std::uint32_t most_dimensions = 5;
  static constexpr std::uint32_t largest_box = 256;
  static constexpr std::uint32_t largest_step = 8;

  struct Dimension {
    std::uint64_t extent = 1;
    std::uint64_t stride = 0;  // in bytes; the first dimension has none
    std::uint32_t box = 1;
    std::uint32_t step = 1;  // the element stride
  };

  std::uint64_t address = 0;
  TensorType type = TensorType::u8;
  std::uint32_t rank = 1;
  std::array<Dimension, most_dimensions> dimensions;  // the innermost first
  Interleave interleave = Interleave::none;
  Swizzle swizzle = Swizzle::none;
  bool fills_with_nan = false;

  // The size in bytes of the first dimension's unit: an element, or an interleaved slice of channels.
  std::uint32_t unit() const;
};

// The first of cuTensorMapEncodeTiled's rules that the map breaks.
std::optional<std::string> flaw_of(const TensorMap& map);

// A value that is too wide for its field wraps.
TensorMapBytes pack(const TensorMap& map);
// Returns nothing unless the bytes are a tiled map with one of the types and swizzles above.
std::optional<TensorMap> unpack(const TensorMapBytes& bytes);

}  // namespace ptxemu::emulator
