// Checks a whole warp's addresses at once, and finds their pattern.
#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "emulator/machine/host_target.h"
#include "emulator/machine/lanes.h"
#include "emulator/machine/reach.h"

namespace ptxemu::emulator {

enum class Pattern : std::uint8_t {
  // Some active lane is out of reach, or misaligned.
  outside,
  scattered,
  // All lanes are active, and in each octet their addresses follow one another, or are equal.
  consecutive,
  broadcast,
};

// `low` and `high` are the words of the address register, and each lane accesses Size bytes.
template <std::uint32_t Size>
Pattern scan_portably(const Row& low, const Row& high, LaneMask mask, const Reach& reach) {
  std::uint32_t outside = 0;
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
    const std::uint32_t offset = low[lane] - reach.low;
    outside |= ((high[lane] ^ reach.high) | (offset > reach.last ? 1 : 0) | offset % Size) & select_lane(mask, lane);
  }
  if (outside != 0) return Pattern::outside;
  if (mask != all_lanes) return Pattern::scattered;
  std::uint32_t uneven = 0;
  std::uint32_t unequal = 0;
  for (std::uint32_t first = 0; first < warp_size; first += 8) {
    for (std::uint32_t i = 0; i < 8; ++i) {
      uneven |= (low[first + i] - i * Size) ^ low[first];
      unequal |= low[first + i] ^ low[first];
    }
  }
  return uneven == 0 ? Pattern::consecutive : unequal == 0 ? Pattern::broadcast : Pattern::scattered;
}

#if defined(__x86_64__)
// By hand, since compilers reduce each of the three answers across lanes instead of testing it in one instruction.
template <std::uint32_t Size>
[[PTXEMU_AVX2]] Pattern scan_with_avx2(const Row& low, const Row& high, LaneMask mask, const Reach& reach) {
  using Vector = __m256i;
  const auto* const lows = reinterpret_cast<const Vector*>(low.data());
  const auto* const highs = reinterpret_cast<const Vector*>(high.data());
  const Vector origin = _mm256_set1_epi32(static_cast<int>(reach.low));
  const Vector expected_high = _mm256_set1_epi32(static_cast<int>(reach.high));
  const Vector last = _mm256_set1_epi32(static_cast<int>(reach.last));
  Vector farthest = last;
  Vector offset_bits{};
  Vector wrong_high{};
  if (mask == all_lanes) {
    for (std::uint32_t i = 0; i < octets_per_row; ++i) {
      const Vector offsets = _mm256_sub_epi32(lows[i], origin);
      farthest = _mm256_max_epu32(farthest, offsets);
      offset_bits |= offsets;
      wrong_high |= highs[i] ^ expected_high;
    }
  } else {
    const auto* const bits = reinterpret_cast<const Vector*>(lane_bit.data());
    for (std::uint32_t i = 0; i < octets_per_row; ++i) {
      const Vector active = _mm256_cmpeq_epi32(_mm256_set1_epi32(static_cast<int>(mask)) & bits[i], bits[i]);
      const Vector offsets = _mm256_sub_epi32(lows[i], origin) & active;
      farthest = _mm256_max_epu32(farthest, offsets);
      offset_bits |= offsets;
      wrong_high |= (highs[i] ^ expected_high) & active;
    }
  }
  const Vector outside = wrong_high | (farthest ^ last) | (offset_bits & _mm256_set1_epi32(Size - 1));
  if (_mm256_testz_si256(outside, outside) == 0) return Pattern::outside;
  if (mask != all_lanes) return Pattern::scattered;

  const Vector steps = _mm256_setr_epi32(0, Size, 2 * Size, 3 * Size, 4 * Size, 5 * Size, 6 * Size, 7 * Size);
  Vector uneven{};
  Vector unequal{};
  for (std::uint32_t i = 0; i < octets_per_row; ++i) {
    const Vector distances = _mm256_sub_epi32(lows[i], _mm256_set1_epi32(static_cast<int>(low[8 * i])));
    uneven |= distances ^ steps;
    unequal |= distances;
  }
  if (_mm256_testz_si256(uneven, uneven) != 0) return Pattern::consecutive;
  return _mm256_testz_si256(unequal, unequal) != 0 ? Pattern::broadcast : Pattern::scattered;
}
#endif

template <std::uint32_t Size, HostTarget Host>
Pattern scan(const Row& low, const Row& high, LaneMask mask, const Reach& reach) {
#if defined(__x86_64__)
  if constexpr (Host == HostTarget::avx2) return scan_with_avx2<Size>(low, high, mask, reach);
#endif
  return scan_portably<Size>(low, high, mask, reach);
}

}  // namespace ptxemu::emulator
