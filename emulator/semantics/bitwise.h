// Logic, shifts, bit fields and byte permutations.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>

#include "emulator/semantics/word_pair.h"

namespace ptxemu::emulator::bitwise {

template <class T>
constexpr T bit_and(T a, T b) {
  return static_cast<T>(a & b);
}

template <class T>
constexpr T bit_or(T a, T b) {
  return static_cast<T>(a | b);
}

template <class T>
constexpr T bit_xor(T a, T b) {
  return static_cast<T>(a ^ b);
}

template <class T>
constexpr T bit_not(T a) {
  return static_cast<T>(~a);
}

template <class T>
constexpr T cnot(T a) {
  return choose(a == T{}, T{1}, T{});
}

// Bit 4a + 2b + c of the table is the result for the bits a, b and c.
constexpr std::uint32_t lop3(const std::uint32_t& table, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  const auto entry = [&](std::uint32_t index) { return 0U - (table >> index & 1); };
  const auto mix = [](std::uint32_t by, std::uint32_t zero, std::uint32_t one) { return zero ^ (by & (zero ^ one)); };
  const auto by_c = [&](std::uint32_t index) { return mix(c, entry(index), entry(index + 1)); };
  return mix(a, mix(b, by_c(0), by_c(2)), mix(b, by_c(4), by_c(6)));
}

// PTX clamps a shift count; C++ leaves a large one undefined.
template <class T>
constexpr T shl(T a, std::uint32_t count) {
  return choose(count < width_of<T>, static_cast<T>(a << count % width_of<T>), T{});
}

template <class T>
constexpr T shr(T a, std::uint32_t count) {
  if constexpr (Signed<T>) {
    return static_cast<T>(a >> std::min(count, width_of<T> - 1));
  } else {
    return choose(count < width_of<T>, static_cast<T>(a >> count % width_of<T>), T{});
  }
}

// For a count that is known to be below the width.
template <class T>
constexpr T shl_by(const std::uint32_t& count, T a) {
  return static_cast<T>(a << count);
}

template <class T>
constexpr T shr_by(const std::uint32_t& count, T a) {
  return static_cast<T>(a >> count);
}

// How a count of 32 or more is handled.
enum class Excess : std::uint8_t { clamp, wrap };

constexpr std::uint32_t limited(Excess excess, std::uint32_t count) {
  return std::min(count & (excess == Excess::wrap ? 31U : ~0U), 32U);
}

constexpr std::uint32_t shf_l(const Excess& excess, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  const std::uint32_t n = limited(excess, c);
  return shl(b, n) | shr(a, 32 - n);
}

constexpr std::uint32_t shf_r(const Excess& excess, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  const std::uint32_t n = limited(excess, c);
  return shl(b, 32 - n) | shr(a, n);
}

// For a count that is known to be from 1 to 31.
constexpr std::uint32_t shf_l_by(const std::uint32_t& count, std::uint32_t a, std::uint32_t b) {
  return b << count | a >> (32 - count);
}

template <std::unsigned_integral T>
constexpr T field_mask(std::uint32_t position, std::uint32_t length) {
  return shl<T>(~shl<T>(~T{}, length), position);
}

// The low `length` bits, extended by T's signedness.
template <std::integral T>
constexpr T low_bits(T a, std::uint32_t length) {
  const std::uint32_t spare = width_of<T> - std::min(length, width_of<T>);
  return shr(static_cast<T>(shl<BitsOf<T>>(a, spare)), spare);
}

// The manual uses 8 bits of a position or a length, but the hardware's 64-bit forms use all 32.
template <class T>
inline constexpr std::uint32_t field_operand_mask = sizeof(T) == 8 ? ~0U : 0xffU;

template <std::integral T>
constexpr T bfe(T a, std::uint32_t position, std::uint32_t length) {
  return low_bits(shr(a, position & field_operand_mask<T>), length & field_operand_mask<T>);
}

template <std::unsigned_integral T>
constexpr T bfi(T a, T b, std::uint32_t position, std::uint32_t length) {
  position &= field_operand_mask<T>;
  const T mask = field_mask<T>(position, length & field_operand_mask<T>);
  return (b & ~mask) | (shl(a, position) & mask);
}

template <std::integral T>
constexpr T szext(const Excess& excess, T a, std::uint32_t length) {
  return low_bits(a, limited(excess, length));
}

constexpr std::uint32_t bmsk(const Excess& excess, std::uint32_t position, std::uint32_t length) {
  return field_mask<std::uint32_t>(limited(excess, position), limited(excess, length));
}

template <std::unsigned_integral T>
constexpr std::uint32_t popc(T a) {
  return std::popcount(a);
}

template <std::unsigned_integral T>
constexpr std::uint32_t clz(T a) {
  return std::countl_zero(a);
}

inline constexpr std::uint32_t no_bit = 0xffffffff;

template <std::integral T>
constexpr std::uint32_t bfind(const bool& shift_amount, T a) {
  const auto bits = static_cast<BitsOf<T>>(a < T{} ? ~a : a);
  if (bits == 0) return no_bit;
  return shift_amount ? clz(bits) : width_of<T> - 1 - clz(bits);
}

constexpr std::uint32_t fns(std::uint32_t mask, std::uint32_t base, std::int32_t offset) {
  if (offset == 0) return (shr(mask, base) & 1) != 0 ? base : no_bit;
  const std::int32_t step = offset > 0 ? 1 : -1;
  for (std::uint32_t position = base; position < 32; position += step) {
    if ((mask >> position & 1) != 0) offset -= step;
    if (offset == 0) return position;
  }
  return no_bit;
}

template <std::unsigned_integral T>
constexpr T brev(T a) {
  T mask = ~T{};
#pragma GCC unroll 6
  for (std::uint32_t span = width_of<T> / 2; span != 0; span /= 2) {
    mask ^= mask << span;
    a = (a >> span & mask) | (a << span & ~mask);
  }
  return a;
}

constexpr std::uint32_t prmt(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  std::uint32_t d = 0;
  for (std::uint32_t i = 0; i < 4; ++i) {
    const std::uint32_t selector = c >> 4 * i;
    const std::uint32_t byte = ((selector & 4) != 0 ? b : a) >> 8 * (selector & 3) & 0xff;
    const std::uint32_t sign = (0U - (byte >> 7)) & 0xff;
    d |= ((selector & 8) != 0 ? sign : byte) << 8 * i;
  }
  return d;
}

// A named mode of prmt, as the selectors that each value of c's low two bits stands for.
using PermuteMode = std::array<std::uint16_t, 4>;

constexpr std::uint32_t prmt_in_mode(const PermuteMode& mode, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  return prmt(a, b, mode[c & 3]);
}

}  // namespace ptxemu::emulator::bitwise
