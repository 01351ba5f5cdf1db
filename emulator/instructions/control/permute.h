// An arbitrary permutation of a row's lanes.
#pragma once

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "emulator/machine/host_target.h"
#include "emulator/machine/lanes.h"

namespace ptxemu::emulator {

#if defined(__x86_64__)
// This uses intrinsics, since compilers would move one lane at a time.
[[PTXEMU_AVX2]] inline void permute_in_vectors(Row& result, const Row& values, const Row& sources) {
  const auto* const from = reinterpret_cast<const __m256*>(values.data());
  for (std::uint32_t i = 0; i < octets_per_row; ++i) {
    const auto lanes = reinterpret_cast<__m256i>(octets(sources)[i]);
    // A blend looks at the sign bit.
    const auto in_odd_octet = reinterpret_cast<__m256>(octets(sources)[i] << 28);
    const auto in_upper_half = reinterpret_cast<__m256>(octets(sources)[i] << 27);
    const __m256 lower = _mm256_blendv_ps(_mm256_permutevar8x32_ps(from[0], lanes),
                                          _mm256_permutevar8x32_ps(from[1], lanes), in_odd_octet);
    const __m256 upper = _mm256_blendv_ps(_mm256_permutevar8x32_ps(from[2], lanes),
                                          _mm256_permutevar8x32_ps(from[3], lanes), in_odd_octet);
    octets(result)[i] = reinterpret_cast<Octet>(_mm256_blendv_ps(lower, upper, in_upper_half));
  }
}
#endif

template <HostTarget Host>
void permute(Row& result, const Row& values, const Row& sources) {
#if defined(__x86_64__)
  if constexpr (Host != HostTarget::portable) return permute_in_vectors(result, values, sources);
#endif
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) result[lane] = values[sources[lane]];
}

}  // namespace ptxemu::emulator
