// The binary floating-point formats, and the ways of rounding to one.
#pragma once

#include <concepts>
#include <cstdint>

namespace ptxemu::emulator {

enum class Rounding : std::uint8_t { nearest_even, nearest_away, toward_zero, down, up, stochastic };

struct FloatFormat {
  enum class Specials : std::uint8_t { infinity_and_nan, nan_only, none };

  std::uint8_t exponent_bits = 0;
  std::uint8_t fraction_bits = 0;
  Specials specials = Specials::infinity_and_nan;

  constexpr std::uint64_t sign_bit() const { return std::uint64_t{1} << (exponent_bits + fraction_bits); }
  constexpr std::uint64_t least_normal() const { return std::uint64_t{1} << fraction_bits; }
  constexpr std::uint64_t exponent_mask() const { return sign_bit() - least_normal(); }
  // In a format without NaN it is the largest value, which is what a NaN converts to.
  constexpr std::uint64_t canonical_nan() const { return sign_bit() - 1; }
  constexpr std::uint64_t largest() const {
    if (specials == Specials::infinity_and_nan) return exponent_mask() - 1;
    return canonical_nan() - (specials == Specials::nan_only ? 1 : 0);
  }
  // The exponent of the smallest normal value.
  constexpr int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
};

namespace formats {
inline constexpr FloatFormat f64{11, 52};
inline constexpr FloatFormat f32{8, 23};
inline constexpr FloatFormat tf32{8, 10};  // in a register, these are the top bits of an f32
inline constexpr FloatFormat bf16{8, 7};
inline constexpr FloatFormat f16{5, 10};
inline constexpr FloatFormat e5m2{5, 2};
inline constexpr FloatFormat e4m3{4, 3, FloatFormat::Specials::nan_only};
inline constexpr FloatFormat e3m2{3, 2, FloatFormat::Specials::none};
inline constexpr FloatFormat e2m3{2, 3, FloatFormat::Specials::none};
inline constexpr FloatFormat e2m1{2, 1, FloatFormat::Specials::none};
}  // namespace formats

// The bit patterns of f16 and of bf16.
enum class Half : std::uint16_t {};
enum class BFloat : std::uint16_t {};

template <class T>
concept Float = std::floating_point<T> || std::same_as<T, Half> || std::same_as<T, BFloat>;

template <Float T>
inline constexpr FloatFormat format_of = std::same_as<T, double>  ? formats::f64
                                         : std::same_as<T, float> ? formats::f32
                                         : std::same_as<T, Half>  ? formats::f16
                                                                  : formats::bf16;

}  // namespace ptxemu::emulator
