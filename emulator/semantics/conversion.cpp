// Every conversion decodes its source to an exact number, and encodes that.
#include "emulator/semantics/conversion.h"

#include <algorithm>

#include "emulator/semantics/bitwise.h"
#include "emulator/semantics/float/soft_float.h"
#include "emulator/semantics/type_facts.h"

namespace ptxemu::emulator {
namespace {

using isa::Type;
using soft::Number;

constexpr int scale_bias = 127;  // of ue8m0, which is an exponent and nothing else
constexpr int scale_nan = 0xff;
constexpr int s2f6_fraction_bits = 6;
constexpr int tf32_padding = formats::f32.fraction_bits - formats::tf32.fraction_bits;

Number decode_integer(Type type, std::uint64_t bits) {
  if (!is_signed(type)) return {.significand = bitwise::low_bits(bits, isa::bits_of(type))};
  const __int128_t value = bitwise::low_bits(static_cast<std::int64_t>(bits), isa::bits_of(type));
  return {.negative = value < 0, .significand = static_cast<__uint128_t>(value < 0 ? -value : value)};
}

Number decode_scale(std::uint64_t bits) {
  const int biased = static_cast<int>(bits & 0xff);
  return biased == scale_nan ? Number{Number::Kind::nan} : Number{.exponent = biased - scale_bias, .significand = 1};
}

Number decode(Type type, std::uint64_t bits) {
  if (type == Type::ue8m0x2) return decode_scale(bits);
  if (type == Type::s2f6x2) {
    Number fixed = decode_integer(Type::s8, bits);
    fixed.exponent = -s2f6_fraction_bits;
    return fixed;
  }
  return is_float(type) ? soft::unpack(format_of_type(type), bits) : decode_integer(type, bits);
}

// Clamps an integral number to the type's range, and extends it to 64 bits.
std::uint64_t encode_integer(Type type, const Number& number) {
  if (number.is_zero()) return 0;
  const std::uint64_t greatest = ~std::uint64_t{0} >> (64 - isa::bits_of(type) + (is_signed(type) ? 1 : 0));
  const std::uint64_t limit = !number.negative ? greatest : is_signed(type) ? greatest + 1 : 0;
  const bool huge = number.is_infinite() || number.top_exponent() >= 64;
  const std::uint64_t magnitude =
      huge ? limit : std::min(static_cast<std::uint64_t>(number.significand << number.exponent), limit);
  return number.negative ? 0 - magnitude : magnitude;
}

// The sign is dropped, and the format has neither zero nor infinity.
std::uint64_t encode_scale(const Conversion& conversion, const Number& number) {
  const int beyond = conversion.satfinite ? scale_nan - 1 : scale_nan;
  if (number.is_nan()) return scale_nan;
  if (number.is_infinite()) return beyond;
  if (number.is_zero()) return 0;
  const bool rounds_up = conversion.rounding == Rounding::up && (number.significand & (number.significand - 1)) != 0;
  return std::clamp(number.top_exponent() + scale_bias + (rounds_up ? 1 : 0), 0, beyond);
}

std::uint64_t encode_s2f6(const Conversion& conversion, Number number) {
  if (number.is_nan()) return 0x7f;
  number.exponent += s2f6_fraction_bits;
  return encode_integer(Type::s8, soft::round_to_integer(number, conversion.rounding)) & 0xff;
}

// An element's share of the random bits, as a fraction of 2^32. In the x4 types, two elements share 16 bits.
std::uint32_t random_fraction(const Conversion& conversion, std::uint32_t rbits) {
  if (conversion.to == Type::f16x2) return rbits >> 16 * conversion.element << 19;
  if (conversion.to == Type::bf16x2) return rbits >> 16 * conversion.element << 16;
  const std::uint32_t pair = conversion.element / 2;
  const std::uint32_t shared = conversion.to == Type::e2m1x4 ? bitwise::prmt(rbits, 0, pair == 0 ? 0x4420 : 0x4431)
                                                             : rbits >> 16 * pair & 0xffff;
  return conversion.element % 2 == 0 ? shared << 16 : bitwise::brev(shared);
}

std::uint64_t encode_float(const Conversion& conversion, const Number& number, std::uint32_t rbits) {
  const FloatFormat format = format_of_type(conversion.to);
  if (number.is_nan() && (conversion.to == Type::f64 || conversion.from == Type::f64)) {
    return soft::pack_payload(format, number);
  }
  const std::uint32_t random = conversion.rounding == Rounding::stochastic ? random_fraction(conversion, rbits) : 0;
  const std::uint64_t bits =
      soft::pack(format, number, {conversion.rounding, conversion.satfinite, random, conversion.flushes});
  return conversion.to == Type::tf32 ? bits << tf32_padding : bits;
}

}  // namespace

std::uint64_t convert(const Conversion& conversion, std::uint64_t a, std::uint32_t extra) {
  Number number = decode(conversion.from, a);
  if (conversion.from == Type::s2f6x2) number = soft::product(number, decode_scale(extra >> 8 * conversion.element));
  if (conversion.to == Type::s2f6x2) number = soft::quotient(number, decode_scale(extra >> 8 * conversion.element));
  if (conversion.to_integral) number = soft::round_to_integer(number, conversion.rounding);
  if (conversion.relu && number.negative && !number.is_nan()) number = {};

  if (conversion.to == Type::ue8m0x2) return encode_scale(conversion, number);
  if (conversion.to == Type::s2f6x2) return encode_s2f6(conversion, number);
  if (is_float(conversion.to)) return encode_float(conversion, number, extra);
  return encode_integer(conversion.to, number);
}

std::uint32_t pack_saturated(const Type& to, std::int32_t a, std::int32_t b, std::uint32_t c) {
  const std::uint32_t width = isa::bits_of(to);
  const auto clamped = [&](std::int32_t value) {
    return static_cast<std::uint32_t>(bitwise::low_bits(encode_integer(to, decode_integer(Type::s32, value)), width));
  };
  return bitwise::shl(c, 2 * width) | clamped(a) << width | clamped(b);
}

}  // namespace ptxemu::emulator
