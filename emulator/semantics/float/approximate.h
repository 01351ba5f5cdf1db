// The approximate instructions, as ptxas builds them from the special function unit's functions.
//
// The .ftz forms of rcp, sqrt, rsqrt, ex2 and lg2 are those functions alone. The others scale their way around the
// unit's lack of subnormals.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>

#include "emulator/semantics/float/floating.h"
#include "emulator/semantics/float/special_functions.h"

namespace ptxemu::emulator::approximate {

using floating::bits;
using floating::from_bits;
using floating::result;

inline bool is_tiny(float a) { return std::abs(a) < std::numeric_limits<float>::min(); }

// Whether its reciprocal is tiny.
inline bool is_huge(float a) { return std::abs(a) > 0x1p126F; }

// A factor that makes both a divisor and its reciprocal normal.
inline float scale_for_divisor(float a) {
  const float unless_tiny = is_huge(a) ? 0.25F : 1;
  return is_tiny(a) ? 0x1p24F : unless_tiny;
}

inline float rcp(float a) {
  const float scale = scale_for_divisor(a);
  return result<float>(special::rcp(a * scale) * scale);
}

inline float sqrt(float a) {
  return result<float>(special::sqrt(a * (is_tiny(a) ? 0x1p24F : 1)) * (is_tiny(a) ? 0x1p-12F : 1));
}

inline float rsqrt(float a) {
  return result<float>(special::rsqrt(a * (is_tiny(a) ? 0x1p24F : 1)) * (is_tiny(a) ? 0x1p12F : 1));
}

inline float lg2(float a) {
  return result<float>(special::lg2(a * (is_tiny(a) ? 0x1p24F : 1)) - (is_tiny(a) ? 24.0F : 0));
}

inline float ex2(float a) {
  const bool underflows = a < -126;
  const float power = special::ex2(a * (underflows ? 0.5F : 1));
  return result<float>(power * (underflows ? power : 1));
}

// Multiplies by 1 / 2pi, rounding toward zero.
inline float in_turns(float radians) {
  const double exact = double{radians} * from_bits<float>(0x3e22f983);
  return static_cast<float>(from_bits<double>(bits(exact) & 0xffffffffe0000000));
}

inline float sin(float a) { return special::sin(in_turns(a)); }

inline float cos(float a) { return special::cos(in_turns(a)); }

inline float div(float a, float b) {
  const float scale = is_tiny(b) ? 0x1p24F : 1;
  return result<float>(a * scale * special::rcp(b * scale));
}

inline float div_full(float a, float b) {
  const float scale = scale_for_divisor(b);
  return result<float>(a * scale * special::rcp(b * scale));
}

inline float div_flushing(float a, float b) {
  return floating::flushing_product<floating::mul<float>>(a, special::rcp(b));
}

inline float div_full_flushing(float a, float b) {
  const float scale = is_huge(b) ? 0.25F : 1;
  return div_flushing(floating::flushing_product<floating::mul<float>>(a, scale), b * scale);
}

// One step of Halley's method from the estimate in the high word.
inline double rsqrt_f64(double a) {
  const bool tiny = std::abs(a) < std::numeric_limits<double>::min();
  const double x = a * (tiny ? 0x1p54 : 1);
  const double y = special::rsqrt_in_high_word(x);
  const double error = std::fma(x, -(y * y), 1);
  const double refined = std::fma(std::fma(error, 0.375, 0.5), y * error, y) * (tiny ? 0x1p27 : 1);
  const double if_positive = a < std::numeric_limits<double>::infinity() ? refined : 0;
  const double otherwise = a == 0 ? y : floating::first_nan();
  return result<double>(a > 0 ? if_positive : otherwise, a);
}

// A function of the unit on f16 or bf16, which computes in f32 and truncates.
template <float (*Function)(float), Float T>
T in_16_bits(T a) {
  const float x = Function(widen(a));
  const std::uint32_t top = bits(x) >> 16;
  if constexpr (std::same_as<T, BFloat>) return static_cast<T>(top);
  const float magnitude = std::abs(x);
  const auto subnormal = static_cast<std::int32_t>((magnitude < 0x1p-14F ? magnitude : 0) * 0x1p24F);
  const std::uint32_t normal = magnitude < 0x1p16F ? (bits(magnitude) - half_rebias) >> 13 : 0x7c00;
  const std::uint32_t number = (top & 0x8000) | (magnitude < 0x1p-14F ? subnormal : normal);
  return static_cast<T>(std::isnan(x) ? 0x7fff : number);
}

}  // namespace ptxemu::emulator::approximate
