// Floating-point arithmetic that the host can do natively: on f64, f32, f16 and bf16, rounding to nearest.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "emulator/semantics/float/format.h"
#include "emulator/semantics/float/half.h"
#include "emulator/semantics/words.h"

namespace ptxemu::emulator::floating {

// The host type that a T is computed in. An f32 has over twice the precision of a 16-bit float, so rounding a sum or a
// product first to f32 and then to 16 bits gives the same result as rounding once.
template <Float T>
using Value = std::conditional_t<std::same_as<T, double>, double, float>;

template <Float T>
constexpr Value<T> value(T a) {
  if constexpr (std::floating_point<T>) {
    return a;
  } else {
    return widen(a);
  }
}

template <Float T>
constexpr BitsOf<T> bits(T a) {
  return std::bit_cast<BitsOf<T>>(a);
}

template <Float T>
constexpr T from_bits(BitsOf<T> pattern) {
  return std::bit_cast<T>(pattern);
}

template <Float T>
inline constexpr auto sign_bit = static_cast<BitsOf<T>>(format_of<T>.sign_bit());

constexpr double first_nan() { return from_bits<double>(0xfff8000000000000); }
constexpr double first_nan(double a, std::same_as<double> auto... others) {
  const double later = first_nan(others...);
  return std::isnan(a) ? a : later;
}

// What an instruction writes when it has computed x. An f64 NaN is the first among `operands`, quieted; the other
// types have one canonical NaN.
template <Float T>
T result(Value<T> x, std::same_as<T> auto... operands) {
  if constexpr (std::same_as<T, double>) {
    const auto nan = from_bits<double>(bits(first_nan(operands...)) | std::uint64_t{1} << 51);
    return std::isnan(x) ? nan : x;
  } else if constexpr (std::same_as<T, float>) {
    return std::isnan(x) ? from_bits<float>(formats::f32.canonical_nan()) : x;
  } else {
    return narrow<T>(x);
  }
}

// Modifiers.

template <Float T>
constexpr T flush(T a) {
  constexpr auto exponent = static_cast<BitsOf<T>>(format_of<T>.exponent_mask());
  return from_bits<T>((bits(a) & exponent) == 0 ? bits(a) & sign_bit<T> : bits(a));
}

template <auto Function>
struct Flushing;

template <class Result, class... In, Result (*Function)(In...)>
struct Flushing<Function> {
  static Result apply(In... operands) {
    if constexpr (Float<Result>) {
      return flush(Function(flush(operands)...));
    } else {
      return Function(flush(operands)...);
    }
  }
};

// The .ftz form of a function.
template <auto Function>
inline constexpr auto flushing = &Flushing<Function>::apply;

template <Float T>
T saturate(T a) {
  const Value<T> positive = value(a) > 0 ? value(a) : 0;
  return result<T>(positive < 1 ? positive : 1);
}

template <Float T>
T relu(T a) {
  return result<T>(value(a) <= 0 ? 0 : value(a));
}

// A tensor copy fills out-of-bounds elements with this pattern, repeated every 16 bits.
inline constexpr std::uint16_t out_of_bounds_nan = 0x7ff7;

// .oob: d, or 0 if a or b is that NaN.
constexpr std::uint16_t zero_if_out_of_bounds(std::uint16_t d, std::uint16_t a, std::uint16_t b) {
  return (a & 0x7fff) == out_of_bounds_nan || (b & 0x7fff) == out_of_bounds_nan ? 0 : d;
}

// Arithmetic.

template <Float T>
T add(T a, T b) {
  return result<T>(value(a) + value(b), b, a);
}

template <Float T>
T sub(T a, T b) {
  return result<T>(value(a) - value(b), b, a);
}

template <Float T>
T mul(T a, T b) {
  return result<T>(value(a) * value(b), b, a);
}

// The .ftz form of mul, fma or div. A GPU rounds with an unbounded exponent and then flushes what is too small, even if
// a subnormal's coarser rounding would have carried it up to a normal value. Twice the result is normal, so computing
// that detects the case.
template <auto Function, Float T, std::same_as<T>... Addend>
T flushing_product(T a, T b, Addend... c) {
  const auto twice = [](T x) { return result<T>(2 * value(flush(x))); };
  const T d = flush(Function(flush(a), flush(b), flush(c)...));
  const BitsOf<T> doubled = bits(Function(twice(a), flush(b), twice(c)...)) & (sign_bit<T> - 1);
  constexpr auto threshold = static_cast<BitsOf<T>>(2 * format_of<T>.least_normal());
  return doubled < threshold ? from_bits<T>(bits(d) & sign_bit<T>) : d;
}

// Rounds to odd. Given the x nearest to x + error, returns x if it is exact, and otherwise the neighbour of x + error
// whose last bit is odd. Rounding that to a narrower format gives the same as rounding x + error.
template <std::floating_point T>
T to_odd(T x, std::floating_point auto error) {
  const auto outward = x < 0 ? -error : error;
  const BitsOf<T> truncated = bits(x) - (outward < 0 && x != 0 ? 1 : 0);
  return from_bits<T>(truncated | (std::abs(error) > 0 ? 1 : 0));
}

template <std::floating_point T>
T sum_to_odd(T a, T b) {
  const T sum = a + b;
  const T part_of_b = sum - a;
  return to_odd(sum, (a - (sum - part_of_b)) + (b - part_of_b));
}

template <Float T>
T fma(T a, T b, T c) {
  if constexpr (std::floating_point<T>) {
    return result<T>(std::fma(a, b, c), b, c, a);
  } else if constexpr (std::same_as<T, Half>) {
    return result<T>(sum_to_odd(value(a) * value(b), value(c)));
  } else {
    // The product of two bf16s may be out of an f32's range.
    const auto sum = sum_to_odd<double>(double{value(a)} * value(b), value(c));
    const auto nearest = static_cast<float>(sum);
    return result<T>(to_odd(nearest, sum - nearest));
  }
}

// fma.rm.f32, which is at the heart of CUDA's expf. Rounding -(a * b + c) up gives an exact zero its sign for free.
inline float fma_down(float a, float b, float c) {
  const auto negated = sum_to_odd<double>(-double{a} * b, -c);
  const auto nearest = static_cast<float>(negated);
  const std::uint32_t next_up = bits(nearest) + ((bits(nearest) & sign_bit<float>) != 0 ? ~0U : 1U);
  return result<float>(-from_bits<float>(nearest < negated ? next_up : bits(nearest)));
}

// mad.f32 on sm_1x truncates its product to 24 bits, at any exponent, unless c is zero.
inline float truncating_mad(float a, float b, float c) {
  constexpr std::uint64_t dropped = (std::uint64_t{1} << (52 - 23)) - 1;
  const auto product = from_bits<double>(bits(double{a} * b) & ~dropped);
  return result<float>(c == 0 ? flush(a * b) + c : static_cast<float>(product + c));
}

template <std::floating_point T>
T div(T a, T b) {
  return result<T>(a / b, a, b);
}

template <std::floating_point T>
T rcp(T a) {
  return result<T>(1 / a, a);
}

template <std::floating_point T>
T sqrt(T a) {
  return result<T>(std::sqrt(a), a);
}

// Sign operations. An f64 NaN keeps its sign.

template <Float T>
T with_bits(T a, BitsOf<T> pattern) {
  const T nan = std::same_as<T, double> ? a : from_bits<T>(sign_bit<T> - 1);
  return std::isnan(value(a)) ? nan : from_bits<T>(pattern);
}

template <Float T>
T abs(T a) {
  return with_bits(a, bits(a) & (sign_bit<T> - 1));
}

template <Float T>
T neg(T a) {
  if constexpr (std::same_as<T, double>) return result<T>(-a, a);
  return with_bits(a, bits(a) ^ sign_bit<T>);
}

// The sign comes from a, which is the reverse of std::copysign.
template <std::floating_point T>
T copysign(T a, T b) {
  return std::copysign(b, a);
}

// Applies .xorsign to d, which was chosen between the magnitudes of a and b.
template <Float T>
T xorsign(T d, T a, T b) {
  return with_bits(d, bits(d) | ((bits(a) ^ bits(b)) & sign_bit<T>));
}

// Minimum and maximum. A number is preferred to a NaN, and -0 is less than +0.

template <Float T>
T min(T a, T b) {
  const Value<T> x = value(a);
  const Value<T> y = value(b);
  const Value<T> lesser = std::isnan(y) ? x : x < y ? x : y;
  return result<T>(x == y ? from_bits<Value<T>>(bits(x) | bits(y)) : lesser, b);
}

template <Float T>
T max(T a, T b) {
  const Value<T> x = value(a);
  const Value<T> y = value(b);
  const Value<T> greater = std::isnan(y) ? x : x > y ? x : y;
  return result<T>(x == y ? from_bits<Value<T>>(bits(x) & bits(y)) : greater, b);
}

// Applies .NaN to d, which was chosen between a and b.
template <Float T>
T keep_nan(T d, T a, T b) {
  return std::isunordered(value(a), value(b)) ? from_bits<T>(sign_bit<T> - 1) : d;
}

// testp asks whether a value's class is in a set of these.
namespace classes {
inline constexpr std::uint32_t normal = 1;  // includes zero
inline constexpr std::uint32_t subnormal = 2;
inline constexpr std::uint32_t infinite = 4;
inline constexpr std::uint32_t not_a_number = 8;
}  // namespace classes

template <std::floating_point T>
bool testp(const std::uint32_t& set, T a) {
  switch (std::fpclassify(a)) {
    case FP_NAN: return (set & classes::not_a_number) != 0;
    case FP_INFINITE: return (set & classes::infinite) != 0;
    case FP_SUBNORMAL: return (set & classes::subnormal) != 0;
    default: return (set & classes::normal) != 0;
  }
}

// The conversions that the host has natively.

// Converts between f32 and any floating type. To or from f64, a NaN keeps its payload.
template <Float To, Float From>
To convert(From a) {
  if constexpr (sizeof(To) + sizeof(From) == sizeof(float) + sizeof(double)) {
    return static_cast<To>(a);
  } else {
    return result<To>(value(a));
  }
}

template <std::floating_point To, std::integral From>
To from_integer(From a) {
  return static_cast<To>(a);
}

template <Rounding Mode, std::floating_point T>
T to_integral(T a) {
  if constexpr (Mode == Rounding::nearest_even) return result<T>(std::nearbyint(a), a);
  if constexpr (Mode == Rounding::toward_zero) return result<T>(std::trunc(a), a);
  if constexpr (Mode == Rounding::down) return result<T>(std::floor(a), a);
  if constexpr (Mode == Rounding::up) return result<T>(std::ceil(a), a);
}

// Rounds toward zero, and clamps to To's range.
template <std::integral To, std::floating_point From>
To truncate(From a) {
  using Limits = std::numeric_limits<To>;
  constexpr auto least = static_cast<From>(Limits::min());
  constexpr From beyond = 2 * static_cast<From>((Limits::max() >> 1) + 1);
  constexpr auto top_bit = static_cast<To>(std::uint64_t{1} << (8 * sizeof(To) - 1));
  constexpr To for_nan = sizeof(To) == 8 || sizeof(From) == 8 ? top_bit : 0;
  const From raised = a > least ? a : least;
  const auto inside = static_cast<To>(raised < beyond ? raised : 0);
  return std::isnan(a) ? for_nan : a >= beyond ? Limits::max() : inside;
}

}  // namespace ptxemu::emulator::floating
