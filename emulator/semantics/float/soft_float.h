// Exact arithmetic on numbers of any format, which are rounded once, in any mode, when they are packed.
#pragma once

#include <cstdint>

#include "emulator/semantics/float/format.h"

namespace ptxemu::emulator::soft {

// A finite one is significand * 2^exponent. Where a result is inexact, its significand has many bits to spare, and the
// last of them is set.
struct Number {
  enum class Kind : std::uint8_t { finite, infinite, nan };

  Kind kind = Kind::finite;
  bool negative = false;
  int exponent = 0;
  // Of a NaN: its payload, from bit 63 down.
  __uint128_t significand = 0;

  bool is_nan() const { return kind == Kind::nan; }
  bool is_infinite() const { return kind == Kind::infinite; }
  bool is_zero() const { return kind == Kind::finite && significand == 0; }
  // Of the highest set bit.
  int top_exponent() const;
};

struct Rounder {
  Rounding mode = Rounding::nearest_even;
  // What overflows, or is infinite, becomes the largest finite value.
  bool saturates = false;
  // For stochastic rounding: what is added before truncating, in 2^-32ths of the last place.
  std::uint32_t random = 0;
  // .ftz: what is below the least normal value, once rounded to the format's full precision, becomes zero.
  bool flushes = false;
};

// Bits above the format's are ignored.
Number unpack(FloatFormat format, std::uint64_t bits);
// Any NaN becomes the canonical one.
std::uint64_t pack(FloatFormat format, const Number& number, Rounder rounder);
// A NaN with as much of its payload as fits, quieted.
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
