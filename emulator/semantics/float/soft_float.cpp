// Exact arithmetic on 128-bit significands.
#include "emulator/semantics/float/soft_float.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace ptxemu::emulator::soft {
namespace {

using Kind = Number::Kind;
using Significand = __uint128_t;

constexpr Number not_a_number{Kind::nan};

int bit_width(Significand bits) {
  const auto high = static_cast<std::uint64_t>(bits >> 64);
  return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<std::uint64_t>(bits));
}

// The significand in units of 2^exponent. The last bit is sticky: it is set if any set bit is shifted out.
Significand in_units(const Number& number, int exponent) {
  const int shift = exponent - number.exponent;
  if (number.significand == 0) return 0;
  if (shift <= 0) return number.significand << -shift;
  if (shift >= 128) return 1;
  const Significand kept = number.significand >> shift;
  return kept | (kept << shift != number.significand ? 1 : 0);
}

void rescale(Number& number, int exponent) {
  number.significand = in_units(number, exponent);
  number.exponent = exponent;
}

void widen_to(Number& number, int bits) { rescale(number, number.top_exponent() + 1 - bits); }

bool rounds_inward(Rounding mode, bool negative) {
  return mode == Rounding::toward_zero || mode == (negative ? Rounding::up : Rounding::down);
}

// The magnitude as a whole number of units of 2^exponent, which must be below 2^64.
Significand rounded_units(const Number& number, int exponent, Rounder rounder) {
  // There are 32 bits to add the random bits to, and a sticky bit below them.
  constexpr int spare = 33;
  constexpr Significand unit = Significand{1} << spare;
  const Significand fine = in_units(number, exponent - spare);
  switch (rounder.mode) {
    case Rounding::nearest_even: return (fine + unit / 2 - 1 + (fine >> spare & 1)) >> spare;
    case Rounding::nearest_away: return (fine + unit / 2) >> spare;
    case Rounding::stochastic: return (fine + 2 * Significand{rounder.random}) >> spare;
    default: return (fine + (rounds_inward(rounder.mode, number.negative) ? 0 : unit - 1)) >> spare;
  }
}

}  // namespace

int Number::top_exponent() const { return exponent + bit_width(significand) - 1; }

Number unpack(FloatFormat format, std::uint64_t bits) {
  const bool negative = (bits & format.sign_bit()) != 0;
  const std::uint64_t magnitude = bits & (format.sign_bit() - 1);
  const std::uint64_t fraction = bits & (format.least_normal() - 1);
  if (magnitude > format.largest()) {
    return {fraction == 0 ? Kind::infinite : Kind::nan, negative, 0, fraction << (64 - format.fraction_bits)};
  }
  const int biased = static_cast<int>(magnitude >> format.fraction_bits);
  const int exponent = format.least_exponent() + std::max(biased - 1, 0) - format.fraction_bits;
  return {Kind::finite, negative, exponent, biased == 0 ? fraction : fraction | format.least_normal()};
}

std::uint64_t pack(FloatFormat format, const Number& number, Rounder rounder) {
  if (number.is_nan()) return format.canonical_nan();
  const std::uint64_t sign = number.negative ? format.sign_bit() : 0;
  if (number.is_zero()) return sign;
  const std::uint64_t beyond = format.largest() + (rounder.saturates ? 0 : 1);
  if (number.is_infinite()) return sign | beyond;

  if (const int top = number.top_exponent(); rounder.flushes && top < format.least_exponent()) {
    const bool carries =
        rounded_units(number, top - format.fraction_bits, rounder) == 2 * Significand{format.least_normal()};
    return sign | (carries && top + 1 == format.least_exponent() ? format.least_normal() : 0);
  }

  // A normal value's leading bit adds one to the exponent field, and so does a carry from rounding.
  const int exponent = std::max(number.top_exponent(), format.least_exponent());
  const Significand field = static_cast<std::uint32_t>(exponent - format.least_exponent());
  const Significand magnitude =
      (field << format.fraction_bits) + rounded_units(number, exponent - format.fraction_bits, rounder);
  if (magnitude <= format.largest()) return sign | static_cast<std::uint64_t>(magnitude);
  return sign | (rounds_inward(rounder.mode, number.negative) ? format.largest() : beyond);
}

std::uint64_t pack_payload(FloatFormat format, const Number& nan) {
  const auto fraction = static_cast<std::uint64_t>(nan.significand >> (64 - format.fraction_bits));
  return (nan.negative ? format.sign_bit() : 0) | format.exponent_mask() | format.least_normal() / 2 | fraction;
}

Number round_to_integer(const Number& number, Rounding mode) {
  if (number.kind != Kind::finite || number.exponent >= 0) return number;
  return {Kind::finite, number.negative, 0, rounded_units(number, 0, {mode})};
}

Number negated(Number number) {
  number.negative = !number.negative;
  return number;
}

Number sum(Number a, Number b, Rounding mode) {
  const bool subtracts = a.negative != b.negative;
  if (a.is_nan() || b.is_nan() || (a.is_infinite() && b.is_infinite() && subtracts)) return not_a_number;
  if (a.is_infinite() || b.is_infinite()) return a.is_infinite() ? a : b;
  if (a.is_zero() != b.is_zero()) return a.is_zero() ? b : a;

  // The smaller operand loses bits only if it is so much smaller that little cancellation is possible.
  const int exponent = std::max(a.top_exponent(), b.top_exponent()) - 125;
  rescale(a, exponent);
  rescale(b, exponent);
  if (a.significand < b.significand) std::swap(a, b);
  a.significand = subtracts ? a.significand - b.significand : a.significand + b.significand;
  if (subtracts && a.is_zero()) a.negative = mode == Rounding::down;
  return a;
}

Number product(const Number& a, const Number& b) {
  const bool negative = a.negative != b.negative;
  if (a.is_nan() || b.is_nan()) return not_a_number;
  if (a.is_infinite() || b.is_infinite()) {
    return a.is_zero() || b.is_zero() ? not_a_number : Number{Kind::infinite, negative};
  }
  return {Kind::finite, negative, a.exponent + b.exponent, a.significand * b.significand};
}

Number quotient(Number a, Number b) {
  const bool negative = a.negative != b.negative;
  if (a.is_nan() || b.is_nan() || (a.is_infinite() && b.is_infinite()) || (a.is_zero() && b.is_zero())) {
    return not_a_number;
  }
  if (a.is_infinite() || b.is_zero()) return {Kind::infinite, negative};
  if (a.is_zero() || b.is_infinite()) return {Kind::finite, negative};

  widen_to(a, 120);
  const Significand whole = a.significand / b.significand;
  return {Kind::finite, negative, a.exponent - b.exponent, whole | (whole * b.significand != a.significand ? 1 : 0)};
}

Number square_root(Number a) {
  if (a.is_zero()) return a;
  if (a.is_nan() || a.negative) return not_a_number;
  if (a.is_infinite()) return a;

  widen_to(a, 120);
  if (a.exponent % 2 != 0) rescale(a, a.exponent - 1);
  // One step of Newton's method from the host's estimate lands on the root's whole part, or one above.
  Significand root = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(a.significand)));
  root = (root + a.significand / root) / 2;
  if (root * root > a.significand) --root;
  return {Kind::finite, false, a.exponent / 2, root | (root * root != a.significand ? 1 : 0)};
}

}  // namespace ptxemu::emulator::soft
