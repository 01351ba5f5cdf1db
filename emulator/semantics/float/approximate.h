// The approximate instructions. They are computed as series in f64, so they are almost correctly rounded, they
// vectorize, and no result depends on the host's libm.
#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>

#include "emulator/semantics/float/floating.h"

namespace ptxemu::emulator::approximate {

using floating::bits;
using floating::from_bits;
using floating::result;
using floating::value;

// The polynomial whose coefficient n is `term(n)`.
template <std::size_t Terms>
class Series {
 public:
  explicit constexpr Series(auto term) {
    for (std::size_t n = 0; n < Terms; ++n) coefficients_[n] = term(static_cast<int>(n));
  }

  constexpr double operator()(double x) const {
    double sum = coefficients_.back();
#pragma GCC unroll 16
    for (std::size_t n = Terms - 1; n > 0; --n) sum = sum * x + coefficients_[n - 1];
    return sum;
  }

 private:
  std::array<double, Terms> coefficients_{};
};

// x^n / n!
constexpr double taylor_term(double x, int n) { return n == 0 ? 1 : taylor_term(x, n - 1) * x / n; }

inline double power_of_two(double x) {
  static constexpr Series<10> near_zero([](int n) { return taylor_term(std::numbers::ln2, n); });
  const double raised = x < -200 ? -200 : x;
  const double bounded = raised > 200 ? 200 : raised;
  // Adding this rounds to an integer, and leaves it in the low bits with the exponent bias already added.
  constexpr double shifter = 0x1p52 + 1023;
  const double shifted = bounded + shifter;
  return near_zero(bounded - (shifted - shifter)) * from_bits<double>(bits(shifted) << 52);
}

template <Float T>
T ex2(T a) {
  return result<T>(static_cast<float>(power_of_two(value(a))));
}

inline float lg2(float a) {
  // With a = m * 2^e and m near 1, log m is 2 atanh((m - 1) / (m + 1)).
  static constexpr Series<7> atanh_over_s([](int n) { return 2 * std::numbers::log2e / (2 * n + 1); });
  constexpr std::uint64_t exponent_field = 0xfff0000000000000;
  const std::uint64_t offset = (bits(double{a}) - bits(std::numbers::sqrt2 / 2)) & exponent_field;
  const std::int32_t e = static_cast<std::int32_t>(offset >> 32) >> 20;
  const auto m = from_bits<double>(bits(double{a}) - offset);
  const double s = (m - 1) / (m + 1);
  const auto logarithm = static_cast<float>(e + s * atanh_over_s(s * s));

  constexpr float infinity = std::numeric_limits<float>::infinity();
  const float at_limits = a == 0 ? -infinity : a == infinity ? infinity : logarithm;
  return a >= 0 ? at_limits : from_bits<float>(formats::f32.canonical_nan());
}

// sin(pi x), for |x| up to 1/2.
inline float sine_of_half_turns(double x) {
  static constexpr Series<8> sine_over_x(
      [](int n) { return (n % 2 == 0 ? 1 : -1) * taylor_term(std::numbers::pi, 2 * n + 1); });
  return result<float>(static_cast<float>(x * sine_over_x(x * x)));
}

// An angle's magnitude in half turns, reduced to [-1, 1].
inline double half_turns(float angle) {
  const double x = std::abs(angle) * std::numbers::inv_pi;
  return x - 2 * std::nearbyint(x / 2);
}

inline float sin(float a) {
  const double x = half_turns(a);
  const double folded = std::abs(x) > 0.5 ? std::copysign(1.0, x) - x : x;
  return sine_of_half_turns(std::copysign(1.0F, a) * folded);
}

inline float cos(float a) { return sine_of_half_turns(0.5 - std::abs(half_turns(a))); }

template <Float T>
T tanh(T a) {
  const float x = value(a);
  const double decay = power_of_two(-2 * std::numbers::log2e * std::abs(x));
  const float curve = std::copysign(static_cast<float>((1 - decay) / (1 + decay)), x);
  return result<T>(std::abs(x) < 0x1p-13F ? x : curve);
}

template <std::floating_point T>
T rsqrt(T a) {
  return result<T>(static_cast<T>(1 / std::sqrt(double{a})), a);
}

// a * (1 / b), where the reciprocal is flushed. A subnormal b is first scaled up, and a with it.
inline float div(float a, float b) {
  const float scale = std::abs(b) < std::numeric_limits<float>::min() ? 0x1p24F : 1;
  return result<float>(a * scale * floating::flush(1 / (b * scale)));
}

// rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64 use only the high word, which is a float with a 20-bit fraction.
template <double (*Function)(double)>
double in_high_word(double a) {
  constexpr std::uint64_t high_word = 0xffffffff00000000;
  const double x = floating::flushing<Function>(from_bits<double>(bits(a) & high_word));
  return from_bits<double>(std::isnan(x) ? 0x7fffffff00000000 : (bits(x) + 0x80000000) & high_word);
}

}  // namespace ptxemu::emulator::approximate
