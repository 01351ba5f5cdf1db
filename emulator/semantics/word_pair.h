// The operators of a 64-bit integer, on its two words.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "emulator/semantics/words.h"

namespace ptxemu::emulator {

template <class T>
concept Signed = std::signed_integral<T> || std::same_as<T, SignedWordPair>;

template <class T>
inline constexpr std::uint32_t width_of = 8 * sizeof(T);

template <InWords T>
using HighWord = std::conditional_t<Signed<T>, std::int32_t, std::uint32_t>;

// `condition ? a : b`, in a form that vectorizes for a pair too.
template <class T>
constexpr T choose(bool condition, T a, T b) {
  if constexpr (InWords<T>) {
    return {condition ? a.low : b.low, condition ? a.high : b.high};
  } else {
    return condition ? a : b;
  }
}

template <InWords T>
constexpr T operator+(T a, T b) {
  const std::uint32_t low = a.low + b.low;
  return {low, a.high + b.high + (low < a.low ? 1U : 0U)};
}

template <InWords T>
constexpr T operator-(T a, T b) {
  return {a.low - b.low, a.high - b.high - (a.low < b.low ? 1U : 0U)};
}

template <InWords T>
constexpr T operator*(T a, T b) {
  const auto carried = static_cast<std::uint32_t>(std::uint64_t{a.low} * b.low >> 32);
  return {a.low * b.low, carried + a.low * b.high + a.high * b.low};
}

template <InWords T>
constexpr T operator&(T a, T b) {
  return {a.low & b.low, a.high & b.high};
}

template <InWords T>
constexpr T operator|(T a, T b) {
  return {a.low | b.low, a.high | b.high};
}

template <InWords T>
constexpr T operator^(T a, T b) {
  return {a.low ^ b.low, a.high ^ b.high};
}

template <InWords T>
constexpr T operator~(T a) {
  return {~a.low, ~a.high};
}

template <InWords T>
constexpr bool operator==(T a, T b) {
  return ((a.low ^ b.low) | (a.high ^ b.high)) == 0;
}

template <InWords T>
constexpr bool operator<(T a, T b) {
  const bool by_low = a.low < b.low;
  const bool by_high = static_cast<HighWord<T>>(a.high) < static_cast<HighWord<T>>(b.high);
  const bool tied = a.high == b.high;
  return by_high | (tied & by_low);
}

// Like the built-in shifts, these take a count below 64.
template <InWords T>
constexpr T operator<<(T a, std::uint32_t count) {
  const std::uint32_t n = count % 32;
  const std::uint32_t low = a.low << n;
  return choose(count < 32, T{low, a.high << n | a.low >> 1 >> (31 - n)}, T{0, low});
}

template <InWords T>
constexpr T operator>>(T a, std::uint32_t count) {
  const std::uint32_t n = count % 32;
  const auto top = static_cast<HighWord<T>>(a.high);
  const auto high = static_cast<std::uint32_t>(top >> n);
  const auto fill = static_cast<std::uint32_t>(top >> 31 >> 1);
  return choose(count < 32, T{a.low >> n | a.high << 1 << (31 - n), high}, T{high, fill});
}

}  // namespace ptxemu::emulator
