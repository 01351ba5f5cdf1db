// The functions of an H200's special function unit, bit for bit. None has a branch, so that each vectorizes.
//
// A subnormal input counts as zero, except in tanh, and no result is rounded: all are truncated.
#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>

#include "emulator/semantics/float/floating.h"
#include "emulator/semantics/float/interpolator.h"

namespace ptxemu::emulator::special {

using floating::bits;
using floating::from_bits;

inline constexpr std::int32_t fraction_mask = (1 << 23) - 1;
// The interpolator's result has this many bits after its point.
inline constexpr std::int32_t point = 40;

// A format that the unit reads and writes: an f32, or the high word of an f64.
template <std::floating_point T>
struct UnitFormat {
  static constexpr int fraction_bits = std::same_as<T, float> ? 23 : 20;
  static constexpr std::int32_t bias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr std::uint32_t infinity = (2 * bias + 1) << fraction_bits;
};

inline constexpr std::uint32_t sign_bit = 0x80000000;
inline constexpr std::uint32_t not_a_number = 0x7fffffff;

// GCC would turn a chain of `?:` into branches around the table's loads.
inline std::uint32_t select(bool condition, std::uint32_t chosen, std::uint32_t otherwise) {
  return otherwise ^ ((chosen ^ otherwise) & (0U - static_cast<std::uint32_t>(condition)));
}

template <std::floating_point T>
struct Input {
  using Format = UnitFormat<T>;

  std::uint32_t word = 0;

  std::uint32_t sign() const { return word & sign_bit; }
  std::int32_t magnitude() const { return static_cast<std::int32_t>(word & ~sign_bit); }
  std::int32_t exponent() const { return (magnitude() >> Format::fraction_bits) - Format::bias; }
  // As 23 bits.
  std::int32_t fraction() const {
    return static_cast<std::int32_t>(word << (23 - Format::fraction_bits)) & fraction_mask;
  }
  // What a square root depends on: the fraction, below the exponent's lowest bit.
  std::int32_t in_two_binades() const { return fraction() | (exponent() & 1) << 23; }

  // Chooses the result by the class of the input.
  std::uint32_t gives(std::uint32_t if_zero, std::uint32_t if_normal, std::uint32_t if_infinite) const {
    constexpr auto infinity = static_cast<std::int32_t>(Format::infinity);
    return select(magnitude() < infinity, select(magnitude() < 1 << Format::fraction_bits, if_zero, if_normal),
                  select(magnitude() == infinity, if_infinite, not_a_number));
  }
  // The same, for a function that is not defined below zero.
  std::uint32_t gives_unless_negative(std::uint32_t if_zero, std::uint32_t if_normal, std::uint32_t if_infinite) const {
    return gives(if_zero, select(sign() != 0, not_a_number, if_normal), select(sign() != 0, not_a_number, if_infinite));
  }
};

// The bits of |value| * 2^scale, truncated. What would be subnormal is zero.
template <std::floating_point T>
std::uint32_t truncated(double value, std::int32_t scale) {
  using Format = UnitFormat<T>;
  const auto exact = static_cast<float>(from_bits<double>(bits(value) & 0x7fffffffe0000000));
  const auto word = static_cast<std::int32_t>(bits(exact)) >> (23 - Format::fraction_bits);
  const auto scaled = static_cast<std::int32_t>(static_cast<std::uint32_t>(word) +
                                                ((scale + Format::bias - 127) << Format::fraction_bits));
  return select(word == 0, 0, select(scaled < 1 << Format::fraction_bits, 0, scaled));
}

template <std::floating_point T>
std::uint32_t rcp_of_word(std::uint32_t word) {
  const Input<T> x{word};
  const std::uint32_t magnitude = truncated<T>(tables::rcp.at<16>(x.fraction()), -point - x.exponent());
  return x.gives(x.sign() | UnitFormat<T>::infinity, x.sign() | magnitude, x.sign());
}

template <std::floating_point T>
std::uint32_t rsqrt_of_word(std::uint32_t word) {
  const Input<T> x{word};
  const double interpolated = tables::rsqrt.at(x.in_two_binades());
  // The table falls just short of 1 at its start.
  const double root = interpolated + (x.in_two_binades() == 0 ? 1 << 15 : 0);
  const std::uint32_t magnitude = truncated<T>(root, -point - (x.exponent() >> 1));
  return x.gives_unless_negative(x.sign() | UnitFormat<T>::infinity, magnitude, 0);
}

inline float rcp(float a) { return from_bits<float>(rcp_of_word<float>(bits(a))); }

inline float rsqrt(float a) { return from_bits<float>(rsqrt_of_word<float>(bits(a))); }

// These ignore the low word, even in telling an infinity from a NaN, and leave zero in it.
inline double rcp_in_high_word(double a) {
  return from_bits<double>(std::uint64_t{rcp_of_word<double>(bits(a) >> 32)} << 32);
}

inline double rsqrt_in_high_word(double a) {
  return from_bits<double>(std::uint64_t{rsqrt_of_word<double>(bits(a) >> 32)} << 32);
}

inline float sqrt(float a) {
  const Input<float> x{bits(a)};
  const std::uint32_t root = truncated<float>(tables::sqrt.at(x.in_two_binades()), (x.exponent() >> 1) - point);
  return from_bits<float>(x.gives_unless_negative(x.sign(), root, UnitFormat<float>::infinity));
}

inline float ex2(float a) {
  const bool in_range = std::abs(a) < 128;
  const auto magnitude = static_cast<std::int32_t>((in_range ? std::abs(a) : 0) * 0x1p23F);
  // The unit negates a fraction by complementing it.
  const std::int32_t negated = (magnitude & fraction_mask) == 0 ? -magnitude : ~magnitude;
  const std::int32_t fixed = a < 0 ? negated : magnitude;
  const std::uint32_t power = truncated<float>(tables::ex2.at(fixed & fraction_mask), (fixed >> 23) - point);
  const std::uint32_t beyond = a < 0 ? 0 : UnitFormat<float>::infinity;
  const std::uint32_t number = in_range ? power : beyond;
  return from_bits<float>(std::isnan(a) ? not_a_number : number);
}

inline float lg2(float a) {
  const Input<float> x{bits(a)};
  const double fixed = x.exponent() * 0x1p36 + std::floor(tables::lg2.at(x.fraction()) / 16);
  // A negative sum is complemented, not negated.
  const std::uint32_t magnitude = truncated<float>(fixed + (x.exponent() < 0 ? 1 : 0), -36);
  const std::uint32_t logarithm = select(a == 1, 0, magnitude | (x.exponent() & sign_bit));
  constexpr std::uint32_t infinity = UnitFormat<float>::infinity;
  return from_bits<float>(x.gives_unless_negative(sign_bit | infinity, logarithm, infinity));
}

// The sine of |turns| whole turns and `Quarters` quarters of one.
template <int Quarters>
std::uint32_t sine_of_magnitude(float turns) {
  const auto finite = from_bits<float>(select(std::abs(turns) < 0x1p23F, bits(std::abs(turns)), 0));
  const std::int32_t phase = static_cast<std::int32_t>((finite - std::floor(finite)) * 0x1p25F) + (Quarters << 23);
  const std::int32_t mirror = -((phase >> 23) & 1);
  const std::uint32_t sign = static_cast<std::uint32_t>(phase) << 7 & sign_bit;
  return sign | truncated<float>(tables::sin.at((phase ^ mirror) & fraction_mask), -point);
}

inline float sin(float turns) {
  const Input<float> x{bits(turns)};
  const std::uint32_t sine = sine_of_magnitude<0>(turns) ^ x.sign();
  return from_bits<float>(x.gives(sine, sine, not_a_number));
}

inline float cos(float turns) {
  const std::uint32_t cosine = sine_of_magnitude<1>(turns);
  return from_bits<float>(Input<float>{bits(turns)}.gives(cosine, cosine, not_a_number));
}

inline float tanh(float a) {
  const Input<float> x{bits(a)};
  // For each binade from 2^-8 to 2^2: the fraction bits that are dropped, and the first segment.
  static constexpr std::array<std::int32_t, 11> dropped = {6, 6, 6, 5, 5, 4, 4, 4, 3, 2, 3};
  static constexpr std::array<std::int32_t, 11> first_segment = {0, 1, 2, 3, 5, 7, 11, 15, 19, 27, 43};
  const auto binade = static_cast<std::int32_t>(
      select(static_cast<std::uint32_t>(x.exponent() + 8) < dropped.size(), x.exponent() + 8, 0));
  const std::int32_t position = (x.fraction() >> dropped[binade]) + (first_segment[binade] << 17);
  const std::uint32_t curve = truncated<float>(tables::tanh.at(position), x.exponent() - point);
  const std::uint32_t one = x.sign() | bits(1.0F);
  const std::uint32_t beyond_linear = select(x.exponent() > 2, one, x.sign() | curve);
  return from_bits<float>(x.gives(x.word, select(x.exponent() < -8, x.word, beyond_linear), one));
}

}  // namespace ptxemu::emulator::special
