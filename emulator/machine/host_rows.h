// Operations on whole rows for which compilers do not find the host's best instructions.
//
// Store-to-load forwarding needs the store to be at least as wide as the load. So host-specific code writes rows
// through these functions, or in plain loops over lanes, which vectorize to the same width.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "emulator/machine/host_target.h"
#include "emulator/machine/lanes.h"

namespace ptxemu::emulator {

template <class T>
using ByOctet = std::array<T, octets_per_row>;

struct PortableRows {
  static void write(Row& to, const Row& from, WholeWarp) { copy_row(to, from); }
  // Always blends: when warps diverge, a test for a full mask is mispredicted too often to pay off.
  static void write(Row& to, const Row& from, LaneMask mask) { blend_lanes(to, from, mask); }
  static void load_octets(Row& to, const ByOctet<const std::byte*>& from) {
    for (std::uint32_t i = 0; i < octets_per_row; ++i) octets(to)[i] = *reinterpret_cast<const Octet*>(from[i]);
  }
  static void fill_octets(Row& to, const ByOctet<std::uint32_t>& values) {
    for (std::uint32_t i = 0; i < octets_per_row; ++i) {
      // This is a shuffle because GCC compiles any other form of broadcast into eight insertions.
      const Octet first{values[i]};
      octets(to)[i] = __builtin_shufflevector(first, first, 0, 0, 0, 0, 0, 0, 0, 0);
    }
  }
  // Converts a row whose words are all ones or 0 into a lane mask.
  static LaneMask mask_of(const Row& selected) {
    LaneMask mask = 0;
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) mask |= selected[lane] & lane_bit[lane];
    return mask;
  }
};

template <HostTarget Host>
struct HostRows : PortableRows {};

#if defined(__x86_64__)
template <>
struct HostRows<HostTarget::avx2> : PortableRows {
  [[PTXEMU_AVX2]] static LaneMask mask_of(const Row& selected) {
    const auto* const part = reinterpret_cast<const __m256i*>(selected.data());
    const __m256i bytes =
        _mm256_packs_epi16(_mm256_packs_epi32(part[0], part[1]), _mm256_packs_epi32(part[2], part[3]));
    // Packing works within each half of a vector.
    return _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
  }
};

template <>
struct HostRows<HostTarget::avx512> {
  static __m512i* halves(Row& row) { return reinterpret_cast<__m512i*>(row.data()); }
  static const __m512i* halves(const Row& row) { return reinterpret_cast<const __m512i*>(row.data()); }
  static __mmask16 half(LaneMask mask, std::size_t index) { return static_cast<__mmask16>(mask >> 16 * index); }

  [[PTXEMU_AVX512]] static void write(Row& to, const Row& from, WholeWarp) {
    for (std::size_t i = 0; i < 2; ++i) halves(to)[i] = halves(from)[i];
  }
  [[PTXEMU_AVX512]] static void write(Row& to, const Row& from, LaneMask mask) {
    for (std::size_t i = 0; i < 2; ++i) {
      halves(to)[i] = _mm512_mask_blend_epi32(half(mask, i), halves(to)[i], halves(from)[i]);
    }
  }
  [[PTXEMU_AVX512]] static void load_octets(Row& to, const ByOctet<const std::byte*>& from) {
    for (std::size_t i = 0; i < 2; ++i) {
      const __m512i low = _mm512_castsi256_si512(_mm256_loadu_epi32(from[2 * i]));
      halves(to)[i] = _mm512_inserti32x8(low, _mm256_loadu_epi32(from[2 * i + 1]), 1);
    }
  }
  [[PTXEMU_AVX512]] static void fill_octets(Row& to, const ByOctet<std::uint32_t>& values) {
    for (std::size_t i = 0; i < 2; ++i) {
      const __m512i low = _mm512_set1_epi32(static_cast<int>(values[2 * i]));
      halves(to)[i] = _mm512_mask_set1_epi32(low, 0xff00, static_cast<int>(values[2 * i + 1]));
    }
  }
  [[PTXEMU_AVX512]] static LaneMask mask_of(const Row& selected) {
    return _mm512_kunpackw(_mm512_movepi32_mask(halves(selected)[1]), _mm512_movepi32_mask(halves(selected)[0]));
  }
};
#endif

}  // namespace ptxemu::emulator
