// The swizzles by which tensor copies and wgmma spread a tile's rows over the banks of shared memory.
#pragma once

#include <cstdint>

namespace ptxemu::emulator {

// Numbered as in a tensor map. A wgmma descriptor numbers them the other way round.
enum class Swizzle : std::uint8_t { none, bytes32, bytes64, bytes128 };

// A swizzle moves whole chunks of this many bytes.
inline constexpr std::uint32_t swizzle_chunk = 16;
// Each chunk stays within an aligned span of this many bytes.
constexpr std::uint32_t span_of(Swizzle swizzle) { return swizzle_chunk << static_cast<int>(swizzle); }

// Maps an unswizzled shared address to the swizzled one: the number of its 128-byte line is XORed into the number of
// its chunk. The function is its own inverse.
constexpr std::uint32_t swizzled(std::uint32_t address, Swizzle swizzle) {
  return address ^ (address / 128 * swizzle_chunk % span_of(swizzle));
}

}  // namespace ptxemu::emulator
