// Exact arithmetic on numbers of any format, which are rounded once, in any mode, when they are packed.
#pragma once

#include <cstdint>

#include "emulator/semantics/float/format.h"

namespace ptxemu::emulator::soft {

// A finite number is significand * 2^exponent. An inexact result has many extra bits in its significand, and the last
// one is set as a sticky bit.
struct Number {
  enum class Kind : std::uint8_t { finite, infinite, nan };

  Kind kind = Kind::finite;
  bool negative = false;
  int exponent = 0;
  // A NaN keeps its payload here, from bit 63 down.
  __uint128_t significand = 0;

  bool is_nan() const { return kind == Kind::nan; }
  bool is_infinite() const { return kind == Kind::infinite; }
  bool is_zero() const { return kind == Kind::finite && significand == 0; }
  // The exponent of the highest set bit.
  int top_exponent() const;
};

struct Rounder {
  Rounding mode = Rounding::nearest_even;
  // An overflow or an infinity becomes the largest finite value.
  bool saturates = false;
  // For stochastic rounding, the amount that is added before truncating, in units of 2^-32 ulp.
  std::uint32_t random = 0;
  // .ftz: a result becomes zero if it is subnormal after rounding to the format's full precision.
  bool flushes = false;
};

// Bits above the format's are ignored.
Number unpack(FloatFormat format, std::uint64_t bits);
// Any NaN becomes the canonical one.
std::uint64_t pack(FloatFormat format, const Number& number, Rounder rounder);
// Packs a quiet NaN with as much of the payload as fits.
std::uint64_t pack_payload(FloatFormat format, const Number& nan);

Number round_to_integer(const Number& number, Rounding mode);

Number negated(Number number);
// The operands have at most 106 bits. The mode gives the sign of an exact zero.
Number sum(Number a, Number b, Rounding mode);
// These take operands of at most 53 bits.
Number product(const Number& a, const Number& b);
Number quotient(Number a, Number b);
Number square_root(Number a);

}  // namespace ptxemu::emulator::soft
