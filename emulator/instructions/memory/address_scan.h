// Checks the addresses of whole warps at once, and finds their pattern.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "emulator/machine/host_rows.h"
#include "emulator/machine/inline_cache.h"
#include "emulator/machine/register_file.h"

namespace ptxemu::emulator {

enum class Pattern : std::uint8_t {
  // Some active lane is outside the checked range, or misaligned.
  outside,
  scattered,
  // For both of these, the set is dense. The addresses are consecutive within every octet, or equal within every octet.
  consecutive,
  broadcast,
};

// The words of an address register, of which each lane accesses `size` bytes.
struct Addresses {
  Column low;
  std::optional<Column> high;  // empty if it is known to match
  const LaneSet& lanes;
  std::uint32_t size = 0;
};

inline Pattern scan_portably(const Addresses& addresses, const CheckedRange& range, bool find_runs) {
  std::uint32_t outside = 0;
  std::uint32_t uneven = 0;
  std::uint32_t unequal = 0;
  for (const std::uint32_t warp : addresses.lanes.warps()) {
    const Row& low = addresses.low[warp];
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      const std::uint32_t high = addresses.high ? (*addresses.high)[warp][lane] : range.high;
      const std::uint32_t offset = low[lane] - range.low;
      outside |= ((high ^ range.high) | (offset > range.last ? 1 : 0) | (offset & (addresses.size - 1))) &
                 select_lane(addresses.lanes[warp], lane);
    }
    for (std::uint32_t first = 0; first < warp_size; first += 8) {
      for (std::uint32_t i = 0; i < 8; ++i) {
        uneven |= (low[first + i] - i * addresses.size) ^ low[first];
        unequal |= low[first + i] ^ low[first];
      }
    }
  }
  if (outside != 0) return Pattern::outside;
  if (!find_runs) return Pattern::scattered;
  return uneven == 0 ? Pattern::consecutive : unequal == 0 ? Pattern::broadcast : Pattern::scattered;
}

#if defined(__x86_64__)
// This uses intrinsics, since compilers would reduce each answer across lanes instead of testing it in one instruction.
namespace avx2 {

using Vector = __m256i;

[[PTXEMU_AVX2]] inline Vector splat(std::uint32_t value) { return _mm256_set1_epi32(static_cast<int>(value)); }
[[PTXEMU_AVX2]] inline Vector octet(const Row& row, std::uint32_t index) {
  return reinterpret_cast<const Vector*>(row.data())[index];
}
[[PTXEMU_AVX2]] inline bool is_zero(Vector vector) { return _mm256_testz_si256(vector, vector) != 0; }

template <bool Dense, bool CheckHigh, bool FindRuns>
[[PTXEMU_AVX2]] Pattern scan(const Addresses& addresses, const CheckedRange& range) {
  const Vector steps = _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), splat(addresses.size));
  Vector farthest = splat(range.last);
  Vector offset_bits{};
  Vector wrong_high{};
  // The bitwise OR and AND of each lane's distance from the first address in its octet.
  Vector in_some{};
  Vector in_all = steps;
  for (const std::uint32_t warp : addresses.lanes.warps()) {
    const Row& low = addresses.low[warp];
    for (std::uint32_t i = 0; i < octets_per_row; ++i) {
      const Vector bits = octet(lane_bit, i);
      const Vector active = Dense ? splat(all_lanes) : _mm256_cmpeq_epi32(splat(addresses.lanes[warp]) & bits, bits);
      const Vector offsets = _mm256_sub_epi32(octet(low, i), splat(range.low)) & active;
      farthest = _mm256_max_epu32(farthest, offsets);
      offset_bits |= offsets;
      if constexpr (CheckHigh) wrong_high |= (octet((*addresses.high)[warp], i) ^ splat(range.high)) & active;
      if constexpr (FindRuns) {
        const Vector distances = _mm256_sub_epi32(octet(low, i), splat(low[8 * i]));
        in_some |= distances;
        in_all &= distances;
      }
    }
  }
  const Vector misaligned = offset_bits & splat(addresses.size - 1);
  if (!is_zero(wrong_high | (farthest ^ splat(range.last)) | misaligned)) return Pattern::outside;
  if (!FindRuns) return Pattern::scattered;
  if (is_zero((in_some ^ steps) | (in_all ^ steps))) return Pattern::consecutive;
  return is_zero(in_some) ? Pattern::broadcast : Pattern::scattered;
}

template <bool CheckHigh>
[[PTXEMU_AVX2]] Pattern scan(const Addresses& addresses, const CheckedRange& range, bool find_runs) {
  if (find_runs) return scan<true, CheckHigh, true>(addresses, range);
  return addresses.lanes.is_dense() ? scan<true, CheckHigh, false>(addresses, range)
                                    : scan<false, CheckHigh, false>(addresses, range);
}

}  // namespace avx2

namespace avx512 {

// Rotating an offset right by log2 of the size makes a misaligned one large, so one comparison checks both.
[[PTXEMU_AVX512]] inline bool within(const Addresses& addresses, const CheckedRange& range) {
  using Avx512Rows = HostRows<HostTarget::avx512>;
  const int exponent = std::countr_zero(addresses.size);
  const __m512i start = _mm512_set1_epi32(static_cast<int>(range.low));
  const __m512i high = _mm512_set1_epi32(static_cast<int>(range.high));
  const __m512i last = _mm512_set1_epi32(static_cast<int>(range.last >> exponent));
  __mmask16 outside = 0;
  for (const std::uint32_t warp : addresses.lanes.warps()) {
    for (std::size_t i = 0; i < 2; ++i) {
      const __mmask16 active = Avx512Rows::half(addresses.lanes[warp], i);
      const __m512i offsets = _mm512_sub_epi32(Avx512Rows::halves(addresses.low[warp])[i], start);
      const __m512i elements = _mm512_maskz_rorv_epi32(active, offsets, _mm512_set1_epi32(exponent));
      outside |= _mm512_cmpgt_epu32_mask(elements, last);
      if (addresses.high)
        outside |= _mm512_mask_cmpneq_epi32_mask(active, Avx512Rows::halves((*addresses.high)[warp])[i], high);
    }
  }
  return outside == 0;
}

}  // namespace avx512
#endif

// Unless `wants_runs`, all addresses within the range are classed as scattered.
template <HostTarget Host>
Pattern scan(const Addresses& addresses, const CheckedRange& range, bool wants_runs) {
  const bool find_runs = wants_runs && addresses.lanes.is_dense();
#if defined(__x86_64__)
  if constexpr (Host == HostTarget::avx512) {
    if (!find_runs) return avx512::within(addresses, range) ? Pattern::scattered : Pattern::outside;
  }
  if constexpr (Host != HostTarget::portable) {
    return addresses.high ? avx2::scan<true>(addresses, range, find_runs)
                          : avx2::scan<false>(addresses, range, find_runs);
  }
#endif
  return scan_portably(addresses, range, find_runs);
}

}  // namespace ptxemu::emulator
