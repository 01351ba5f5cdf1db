// Conversions between f32 and the 16-bit floats. They have no branches, so they vectorize on any host.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "emulator/semantics/float/format.h"

namespace ptxemu::emulator {

// The difference between the exponent biases of f32 and f16, in the position of an f32's exponent.
inline constexpr std::uint32_t half_rebias = (127 - 15) << 23;

constexpr float widen(BFloat a) { return std::bit_cast<float>(static_cast<std::uint32_t>(a) << 16); }

constexpr float widen(Half a) {
  const std::uint32_t top = static_cast<std::uint32_t>(a) << 16;
  const auto magnitude = static_cast<std::int32_t>((top & 0x7fffffff) >> 3);
  const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-37F);
  const std::uint32_t normal = magnitude + (magnitude >= 0x7c00 << 13 ? 2 * half_rebias : half_rebias);
  return std::bit_cast<float>((top & 0x80000000) | (magnitude < 0x0400 << 13 ? subnormal : normal));
}

// Drops the low `count` bits, to nearest with ties to even. A carry out of the fraction raises the exponent.
constexpr std::uint32_t drop_bits(std::uint32_t bits, std::uint32_t count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

// Rounds to nearest. Any NaN becomes the canonical one.
template <Float T>
T narrow(float a) {
  const auto bits = std::bit_cast<std::uint32_t>(a);
  std::uint32_t rounded = 0;
  if constexpr (std::same_as<T, BFloat>) {
    rounded = drop_bits(bits, 16);
  } else {
    const float magnitude = std::abs(a);
    // The ulp of 0.5F equals that of a subnormal f16, so the host's addition does the rounding.
    const auto subnormal = std::bit_cast<std::uint32_t>(magnitude + 0.5F) - std::bit_cast<std::uint32_t>(0.5F);
    const std::uint32_t normal = std::min(drop_bits((bits & 0x7fffffff) - half_rebias, 13), 0x7c00U);
    rounded = (bits >> 16 & 0x8000) | (magnitude < 0x1p-14F ? subnormal : normal);
  }
  return static_cast<T>(std::isnan(a) ? 0x7fffU : rounded);
}

}  // namespace ptxemu::emulator
