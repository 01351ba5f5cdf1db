// Where the box of a tiled tensor copy lies, in the tensor and in shared memory.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "emulator/semantics/tensor_map.h"

namespace ptxemu::emulator {

using TensorCoordinates = std::array<std::int32_t, TensorMap::most_dimensions>;

// Bytes that are contiguous both in the tensor and in shared memory.
struct BoxRun {
  std::uint32_t shared = 0;
  std::optional<std::uint64_t> global;  // empty outside the tensor
  std::uint32_t size = 0;
};

// The bytes from the start of the box's first row in shared memory to the end of its last, before the swizzle.
std::uint64_t footprint_of(const TensorMap& map);

// The map must be valid, and its footprint must fit in shared memory.
std::vector<BoxRun> runs_of(const TensorMap& map, const TensorCoordinates& corner, std::uint32_t shared_address);

}  // namespace ptxemu::emulator
