// Float formats as the manual describes them, with MPFR as the reference for rounding.
#pragma once

#include <mpfr.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "tests/emulator/semantics/many_inputs.h"

namespace ptxemu::test {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct FloatType {
  std::string_view name;
  int exponent_bits = 0;
  int fraction_bits = 0;
  double largest = 0;

  int width() const { return 1 + exponent_bits + fraction_bits; }
  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  double least_normal() const { return std::ldexp(1, 1 - bias()); }
  double flushed(double x) const { return std::abs(x) < least_normal() ? std::copysign(0, x) : x; }

  double value(std::uint64_t bits) const {
    const auto exponent = static_cast<int>(bits >> fraction_bits & ones(exponent_bits));
    const auto fraction = static_cast<double>(bits & ones(fraction_bits));
    const double significand = std::ldexp(fraction, -fraction_bits) + (exponent == 0 ? 0 : 1);
    double magnitude = std::ldexp(significand, std::max(exponent, 1) - bias());
    if (magnitude > largest) magnitude = fraction == 0 ? infinity : not_a_number;
    return (bits >> (width() - 1) & 1) != 0 ? -magnitude : magnitude;
  }

  // Zeros differ by sign, and below f64 there is only one NaN.
  bool holds(std::uint64_t bits, double expected) const {
    if (std::isnan(expected)) return width() == 64 ? std::isnan(value(bits)) : bits == ones(width() - 1);
    return value(bits) == expected && std::signbit(value(bits)) == std::signbit(expected);
  }
};

inline constexpr FloatType f64{"f64", 11, 52, std::numeric_limits<double>::max()};
inline constexpr FloatType f32{"f32", 8, 23, std::numeric_limits<float>::max()};
inline constexpr FloatType tf32{"tf32", 8, 10, 0x1.ffcp127};
inline constexpr FloatType bf16{"bf16", 8, 7, 0x1.fep127};
inline constexpr FloatType f16{"f16", 5, 10, 65504};
inline constexpr FloatType e5m2{"e5m2", 5, 2, 57344};
inline constexpr FloatType e4m3{"e4m3", 4, 3, 448};
inline constexpr FloatType e3m2{"e3m2", 3, 2, 28};
inline constexpr FloatType e2m3{"e2m3", 2, 3, 7.5};
inline constexpr FloatType e2m1{"e2m1", 2, 1, 6};

struct Mode {
  std::string_view name;
  mpfr_rnd_t mpfr = MPFR_RNDN;
};

inline constexpr std::array<Mode, 4> modes{
    {{"rn", MPFR_RNDN}, {"rz", MPFR_RNDZ}, {"rm", MPFR_RNDD}, {"rp", MPFR_RNDU}}};

// An MPFR number of up to 64 bits.
class Real {
 public:
  explicit Real(double value, int precision = 64) {
    mpfr_custom_init_set(number_, MPFR_ZERO_KIND, 0, precision, limbs_.data());
    mpfr_set_d(number_, value, MPFR_RNDN);
  }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;

  mpfr_ptr get() { return number_; }

 private:
  std::array<mp_limb_t, 2> limbs_{};
  mpfr_t number_;
};

// What `compute(result, mode)`, an MPFR call, gives in the type's precision and range.
template <class Compute>
double rounded_to(const FloatType& type, mpfr_rnd_t mode, Compute compute) {
  Real result(0, type.fraction_bits + 1);
  int inexact = compute(result.get(), mode);
  const mpfr_exp_t least = mpfr_get_emin();
  const mpfr_exp_t greatest = mpfr_get_emax();
  mpfr_set_emin(2 - type.bias() - type.fraction_bits);
  mpfr_set_emax(std::ilogb(type.largest) + 1);
  inexact = mpfr_check_range(result.get(), inexact, mode);
  mpfr_subnormalize(result.get(), inexact, mode);
  mpfr_set_emin(least);
  mpfr_set_emax(greatest);
  return mpfr_get_d(result.get(), MPFR_RNDN);
}

inline double rounded(const FloatType& type, mpfr_rnd_t mode, double x) {
  return rounded_to(type, mode, [&](mpfr_ptr result, mpfr_rnd_t how) { return mpfr_set_d(result, x, how); });
}

inline double saturated(double x) { return x > 0 ? std::min(x, 1.0) : 0; }

// The random values have every exponent, or one near 1's so that sums cancel; and often few bits, so that results tie.
inline Inputs float_inputs(const FloatType& type, std::size_t random_count = 2000) {
  const std::uint64_t unit = std::uint64_t{1} << type.fraction_bits;
  const std::uint64_t one = type.bias() * unit;
  const std::uint64_t infinite = ones(type.exponent_bits) * unit;
  std::vector<std::uint64_t> edges;
  for (const std::uint64_t magnitude : {std::uint64_t{0}, std::uint64_t{1}, unit - 1, unit, unit + 1, one - unit,
                                        one - 1, one, one + 1, one + unit / 2, infinite - 1, infinite, infinite + 1}) {
    edges.insert(edges.end(), {magnitude, magnitude | (infinite + unit)});
  }
  return edges_and_random(edges, random_count, [=](std::mt19937_64& random) {
    std::uint64_t bits = random() & ones(type.width());
    if (random() % 2 == 0) bits = (bits & ~infinite) | (one + (random() % 29 - 14) * unit);
    if (random() % 2 == 0) bits &= ~ones(static_cast<int>(random() % (type.fraction_bits + 1)));
    return bits;
  });
}

// For a 16-bit type, this is every value.
inline Inputs unary_inputs(const FloatType& type) { return type.width() == 16 ? all_values(16) : float_inputs(type); }

}  // namespace ptxemu::test
