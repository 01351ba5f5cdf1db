// Checks a whole warp's addresses at once, and finds their pattern.
#pragma once

#include <algorithm>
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
// By hand, since compilers reduce each answer across lanes instead of testing it in one instruction.
namespace avx2 {

using Vector = __m256i;

[[PTXEMU_AVX2]] inline Vector splat(std::uint32_t value) { return _mm256_set1_epi32(static_cast<int>(value)); }
[[PTXEMU_AVX2]] inline Vector octet(const Row& row, std::uint32_t index) {
  return reinterpret_cast<const Vector*>(row.data())[index];
}
[[PTXEMU_AVX2]] inline bool is_zero(Vector vector) { return _mm256_testz_si256(vector, vector) != 0; }

template <std::uint32_t Size>
[[PTXEMU_AVX2]] bool all_within(const Row& low, const Row& high, LaneMask mask, const Reach& reach) {
  Vector farthest = splat(reach.last);
  Vector wrong{};
  for (std::uint32_t i = 0; i < octets_per_row; ++i) {
    const Vector active = _mm256_cmpeq_epi32(splat(mask) & octet(lane_bit, i), octet(lane_bit, i));
    const Vector offsets = _mm256_sub_epi32(octet(low, i), splat(reach.low)) & active;
    farthest = _mm256_max_epu32(farthest, offsets);
    wrong |= ((octet(high, i) ^ splat(reach.high)) & active) | (offsets & splat(Size - 1));
  }
  return is_zero(wrong | (farthest ^ splat(reach.last)));
}

// Whether each octet's first lane, and `span` bytes after it, are within reach.
template <std::uint32_t Size>
bool runs_within(const Row& low, std::uint64_t span, const Reach& reach) {
  std::uint32_t farthest = 0;
  std::uint32_t bits = 0;
  for (std::uint32_t first = 0; first < warp_size; first += 8) {
    farthest = std::max(farthest, low[first] - reach.low);
    bits |= low[first] - reach.low;
  }
  return farthest + span <= reach.last && bits % Size == 0;
}

template <std::uint32_t Size>
[[PTXEMU_AVX2]] Pattern scan(const Row& low, const Row& high, LaneMask mask, const Reach& reach) {
  if (mask == all_lanes) {
    const Vector steps = _mm256_setr_epi32(0, Size, 2 * Size, 3 * Size, 4 * Size, 5 * Size, 6 * Size, 7 * Size);
    Vector wrong_high{};
    Vector in_some{};
    Vector in_all = steps;
    for (std::uint32_t i = 0; i < octets_per_row; ++i) {
      const Vector distances = _mm256_sub_epi32(octet(low, i), splat(low[8 * i]));
      in_some |= distances;
      in_all &= distances;
      wrong_high |= octet(high, i) ^ splat(reach.high);
    }
    if (is_zero(wrong_high | (in_some ^ in_all) | (in_all ^ steps))) {
      return runs_within<Size>(low, 7 * Size, reach) ? Pattern::consecutive : Pattern::outside;
    }
    if (is_zero(wrong_high | in_some)) return runs_within<Size>(low, 0, reach) ? Pattern::broadcast : Pattern::outside;
  }
  return all_within<Size>(low, high, mask, reach) ? Pattern::scattered : Pattern::outside;
}

}  // namespace avx2
#endif

template <std::uint32_t Size, HostTarget Host>
Pattern scan(const Row& low, const Row& high, LaneMask mask, const Reach& reach) {
#if defined(__x86_64__)
  if constexpr (Host == HostTarget::avx2) return avx2::scan<Size>(low, high, mask, reach);
#endif
  return scan_portably<Size>(low, high, mask, reach);
}

}  // namespace ptxemu::emulator
