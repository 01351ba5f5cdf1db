// The swizzles by which tensor copies and wgmma spread a tile's rows over the banks of shared memory.
#pragma once

#include <cstdint>

namespace ptxemu::emulator {

// Numbered as in a tensor map. A wgmma descriptor numbers them the other way round.
enum class Swizzle : std::uint8_t { none, bytes32, bytes64, bytes128 };

// A swizzle moves chunks of this many bytes whole,
inline constexpr std::uint32_t swizzle_chunk = 16;
// and each stays within an aligned span of this many.
constexpr std::uint32_t span_of(Swizzle swizzle) { return swizzle_chunk << static_cast<int>(swizzle); }

// Where the byte goes that would otherwise be at this shared address: the number of its 128-byte line flips the
// number of its chunk. It is its own inverse.
constexpr std::uint32_t swizzled(std::uint32_t address, Swizzle swizzle) {
  return address ^ (address / 128 * swizzle_chunk % span_of(swizzle));
}

}  // namespace ptxemu::emulator
