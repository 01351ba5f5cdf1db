// Integer arithmetic and carry chains. Whatever can overflow takes an unsigned type, and wraps.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "emulator/semantics/word_pair.h"

namespace ptxemu::emulator::integer {

template <class T>
constexpr T add(T a, T b) {
  return static_cast<T>(a + b);
}

template <class T>
constexpr T sub(T a, T b) {
  return static_cast<T>(a - b);
}

// Subtracts without overflow even if T is signed.
template <class T>
constexpr T wrapping_sub(T a, T b) {
  if constexpr (InWords<T>) {
    return a - b;
  } else {
    return static_cast<T>(sub<BitsOf<T>>(a, b));
  }
}

template <class T>
constexpr T neg(T a) {
  return wrapping_sub(T{}, a);
}

template <Signed T>
constexpr T abs(T a) {
  return choose(a < T{}, neg(a), a);
}

template <class T>
constexpr T min(T a, T b) {
  return choose(a < b, a, b);
}

template <class T>
constexpr T max(T a, T b) {
  return choose(b < a, a, b);
}

template <Signed T>
constexpr T relu(T a) {
  return max(a, T{});
}

template <class T>
constexpr T sad(T a, T b, T c) {
  return wrapping_sub(c, wrapping_sub(min(a, b), max(a, b)));
}

constexpr std::int32_t saturated(std::int64_t value) {
  using Limits = std::numeric_limits<std::int32_t>;
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(value, Limits::min(), Limits::max()));
}
constexpr std::int32_t add_sat(std::int32_t a, std::int32_t b) { return saturated(std::int64_t{a} + b); }
constexpr std::int32_t sub_sat(std::int32_t a, std::int32_t b) { return saturated(std::int64_t{a} - b); }

template <class T>
constexpr T mul_lo(T a, T b) {
  if constexpr (sizeof(T) == 2) {
    return static_cast<T>(std::uint32_t{a} * b);  // promoted to int, it would overflow
  } else {
    return a * b;
  }
}

template <class T>
constexpr T mad_lo(T a, T b, T c) {
  return add(mul_lo(a, b), c);
}

template <std::integral T>
constexpr T mul_hi(T a, T b) {
  using Int64 = std::conditional_t<Signed<T>, std::int64_t, std::uint64_t>;
  using Int128 = std::conditional_t<Signed<T>, __int128_t, __uint128_t>;
  using Product = std::conditional_t<sizeof(T) == 8, Int128, Int64>;
  return static_cast<T>(Product{a} * b >> width_of<T>);
}

template <std::integral T>
using Wide = std::conditional_t<sizeof(T) == 2, std::uint32_t, WordPair>;

template <std::integral T>
constexpr Wide<T> mul_wide(T a, T b) {
  const auto low = static_cast<std::uint32_t>(a) * static_cast<std::uint32_t>(b);
  if constexpr (sizeof(T) == 2) {
    return low;
  } else {
    return {low, static_cast<std::uint32_t>(mul_hi(a, b))};
  }
}

template <std::integral T>
constexpr Wide<T> mad_wide(T a, T b, Wide<T> c) {
  return mul_wide(a, b) + c;
}

// mul.wide of a 32-bit integer by a power of two from 2 to 2^31.
template <std::integral T>
constexpr WordPair mul_wide_by_power(const std::uint32_t& exponent, T a) {
  return {static_cast<std::uint32_t>(a) << exponent, static_cast<std::uint32_t>(a >> (32 - exponent))};
}

template <std::integral T>
constexpr T low_24_bits(T a) {
  return static_cast<T>(static_cast<std::uint32_t>(a) << 8) >> 8;
}

template <std::integral T>
constexpr std::uint32_t mul24_lo(T a, T b) {
  return mul_lo<std::uint32_t>(low_24_bits(a), low_24_bits(b));
}

template <std::integral T>
constexpr std::uint32_t mul24_hi(T a, T b) {
  return static_cast<std::uint32_t>(std::int64_t{low_24_bits(a)} * low_24_bits(b) >> 16);
}

// The manual leaves division by zero unspecified; here it gives all ones. The minimum divided by -1 gives itself.
template <std::integral T>
constexpr T div(T a, T b) {
  const bool negates = Signed<T> && b == static_cast<T>(-1);
  const T divisor = b == 0 || negates ? 1 : b;
  // A double is precise enough for 32-bit operands, and hosts have vector division only for floats.
  using Number = std::conditional_t<sizeof(T) == 8, T, double>;
  const auto quotient = static_cast<T>(static_cast<Number>(a) / static_cast<Number>(divisor));
  return b == 0 ? static_cast<T>(-1) : negates ? neg(a) : quotient;
}

template <std::integral T>
constexpr T rem(T a, T b) {
  const T remainder = wrapping_sub(a, static_cast<T>(mul_lo<BitsOf<T>>(div(a, b), b)));
  return b == 0 ? static_cast<T>(-1) : remainder;
}

// The field of `Width` bits at `index`, extended by T's signedness.
template <std::uint32_t Width, std::integral T>
constexpr std::uint32_t element(T packed, std::uint32_t index) {
  return static_cast<T>(static_cast<std::uint32_t>(packed) << (32 - Width * (index + 1))) >> (32 - Width);
}

template <std::integral A, std::integral B>
constexpr std::uint32_t dp4a(A a, B b, std::uint32_t c) {
  for (std::uint32_t i = 0; i < 4; ++i) c += element<8>(a, i) * element<8>(b, i);
  return c;
}

// `first_byte` of b is 0 for .lo and 2 for .hi.
template <std::integral A, std::integral B>
constexpr std::uint32_t dp2a(const std::uint32_t& first_byte, A a, B b, std::uint32_t c) {
  for (std::uint32_t i = 0; i < 2; ++i) c += element<16>(a, i) * element<8>(b, first_byte + i);
  return c;
}

// cvt between integers: these extend a T to a whole word, or to two.
template <class T>
constexpr T extend(T a) {
  return a;
}

template <std::integral T>
constexpr WordPair extend_to_pair(T a) {
  return {static_cast<std::uint32_t>(a), static_cast<std::uint32_t>(a >> (width_of<T> - 1) >> 1)};
}

// Each instruction of a carry chain takes the carry flag and returns the new one.
template <class T>
constexpr std::pair<T, bool> addc(T a, T b, bool carry) {
  const T sum = a + b + T{carry ? 1U : 0U};
  const T carries = (a & b) | ((a | b) & ~sum);
  const WordPair words = to_words(carries);
  return {sum, static_cast<std::int32_t>(InWords<T> ? words.high : words.low) < 0};
}

// After a subtraction the hardware's flag means "no borrow".
template <class T>
constexpr std::pair<T, bool> subc(T a, T b, bool carry) {
  return addc(a, ~b, carry);
}

template <class T>
constexpr std::pair<T, bool> madc_lo(T a, T b, T c, bool carry) {
  return addc(mul_lo(a, b), c, carry);
}

}  // namespace ptxemu::emulator::integer
