// Which lane a shfl reads.
#pragma once

#include <cstdint>

namespace ptxemu::emulator {

enum class ShuffleMode : std::uint8_t { up, down, butterfly, index };

struct ShuffleSource {
  std::uint32_t lane = 0;
  // A lane whose source is out of range reads itself.
  bool in_range = false;
};

template <ShuffleMode Mode>
constexpr ShuffleSource shuffle_source(std::uint32_t lane, std::uint32_t b, std::uint32_t c) {
  const std::uint32_t distance = b & 31;
  const std::uint32_t segment = c >> 8 & 31;
  const std::uint32_t base = lane & segment;
  const std::uint32_t bound = base | (c & 31 & ~segment);
  const std::uint32_t source = Mode == ShuffleMode::up          ? lane - distance
                               : Mode == ShuffleMode::down      ? lane + distance
                               : Mode == ShuffleMode::butterfly ? lane ^ distance
                                                                : base | (distance & ~segment);
  const bool in_range =
      Mode == ShuffleMode::up ? static_cast<std::int32_t>(source) >= static_cast<std::int32_t>(bound) : source <= bound;
  return {in_range ? source : lane, in_range};
}

}  // namespace ptxemu::emulator
