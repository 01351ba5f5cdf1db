// Checks the addresses of whole warps at once, and finds their pattern.
#pragma once

#include <algorithm>
#include <cstdint>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "emulator/machine/host_target.h"
#include "emulator/machine/reach.h"
#include "emulator/machine/register_file.h"

namespace ptxemu::emulator {

enum class Pattern : std::uint8_t {
  // Some active lane is out of reach, or misaligned.
  outside,
  scattered,
  // All lanes are active, and in every octet their addresses follow one another, or in every octet they are equal.
  consecutive,
  broadcast,
};

// The words of an address register, in some consecutive warps that all have the same active lanes.
struct Addresses {
  Column low;
  Column high;
  std::uint32_t first_warp = 0;
  std::uint32_t end_warp = 0;
  LaneMask mask = all_lanes;
};

// Each lane accesses Size bytes.
template <std::uint32_t Size>
Pattern scan_portably(const Addresses& addresses, const Reach& reach) {
  std::uint32_t outside = 0;
  std::uint32_t uneven = 0;
  std::uint32_t unequal = 0;
  for (std::uint32_t warp = addresses.first_warp; warp < addresses.end_warp; ++warp) {
    const Row& low = addresses.low[warp];
    const Row& high = addresses.high[warp];
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      const std::uint32_t offset = low[lane] - reach.low;
      outside |= ((high[lane] ^ reach.high) | (offset > reach.last ? 1 : 0) | offset % Size) &
                 select_lane(addresses.mask, lane);
    }
    for (std::uint32_t first = 0; first < warp_size; first += 8) {
      for (std::uint32_t i = 0; i < 8; ++i) {
        uneven |= (low[first + i] - i * Size) ^ low[first];
        unequal |= low[first + i] ^ low[first];
      }
    }
  }
  if (outside != 0) return Pattern::outside;
  if (addresses.mask != all_lanes) return Pattern::scattered;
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
[[PTXEMU_AVX2]] Pattern scan(const Addresses& addresses, const Reach& reach) {
  const Vector steps = _mm256_setr_epi32(0, Size, 2 * Size, 3 * Size, 4 * Size, 5 * Size, 6 * Size, 7 * Size);
  Vector farthest = splat(reach.last);
  Vector offset_bits{};
  Vector wrong_high{};
  // The bits that some, and that all, of the lanes' distances from the first of their octet have.
  Vector in_some{};
  Vector in_all = steps;
  for (std::uint32_t warp = addresses.first_warp; warp < addresses.end_warp; ++warp) {
    const Row& low = addresses.low[warp];
    for (std::uint32_t i = 0; i < octets_per_row; ++i) {
      Vector offsets = _mm256_sub_epi32(octet(low, i), splat(reach.low));
      Vector high = octet(addresses.high[warp], i) ^ splat(reach.high);
      if (addresses.mask == all_lanes) {
        const Vector distances = _mm256_sub_epi32(octet(low, i), splat(low[8 * i]));
        in_some |= distances;
        in_all &= distances;
      } else {
        const Vector active = _mm256_cmpeq_epi32(splat(addresses.mask) & octet(lane_bit, i), octet(lane_bit, i));
        offsets &= active;
        high &= active;
      }
      farthest = _mm256_max_epu32(farthest, offsets);
      offset_bits |= offsets;
      wrong_high |= high;
    }
  }
  if (!is_zero(wrong_high | (farthest ^ splat(reach.last)) | (offset_bits & splat(Size - 1)))) return Pattern::outside;
  if (addresses.mask != all_lanes) return Pattern::scattered;
  if (is_zero((in_some ^ steps) | (in_all ^ steps))) return Pattern::consecutive;
  return is_zero(in_some) ? Pattern::broadcast : Pattern::scattered;
}

[[PTXEMU_AVX2]] inline void fill_octet(Row& row, std::uint32_t index, std::uint32_t value) {
  reinterpret_cast<Vector*>(row.data())[index] = splat(value);
}

}  // namespace avx2
#endif

template <std::uint32_t Size, HostTarget Host>
Pattern scan(const Addresses& addresses, const Reach& reach) {
#if defined(__x86_64__)
  if constexpr (Host == HostTarget::avx2) return avx2::scan<Size>(addresses, reach);
#endif
  return scan_portably<Size>(addresses, reach);
}

// What a broadcast becomes. GCC makes eight stores of a plain loop.
template <HostTarget Host>
void fill_octet(Row& row, std::uint32_t index, std::uint32_t value) {
#if defined(__x86_64__)
  if constexpr (Host == HostTarget::avx2) return avx2::fill_octet(row, index, value);
#endif
  std::fill_n(&row[8 * index], 8, value);
}

}  // namespace ptxemu::emulator
