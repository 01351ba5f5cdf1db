// Comparison and selection.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>

#include "emulator/semantics/word_pair.h"

namespace ptxemu::emulator {

// A set of the four ways in which a can relate to b: less (1), equal (2), greater (4) and unordered (8).
enum class Comparison : std::uint8_t { lt = 1, eq, le, gt, ne, ge, num, nan, ltu, equ, leu, gtu, neu, geu };

// True exactly where `comparison` is false.
constexpr Comparison opposite(Comparison comparison) {
  return static_cast<Comparison>(static_cast<std::uint32_t>(comparison) ^ 15);
}

// The same test, with a and b swapped.
constexpr Comparison mirrored(Comparison comparison) {
  const auto set = static_cast<std::uint32_t>(comparison);
  return static_cast<Comparison>((set & 10) | (set & 1) << 2 | (set & 4) >> 2);
}

constexpr bool compare_integers(Comparison comparison, std::int64_t a, std::int64_t b) {
  return (static_cast<std::uint32_t>(comparison) & (a < b ? 1 : a == b ? 2 : 4)) != 0;
}

template <Comparison Test, class T>
constexpr bool compare(T a, T b) {
  using enum Comparison;
  constexpr bool may_be_nan = std::floating_point<T>;
  if constexpr (Test >= nan) {
    return !compare<opposite(Test)>(a, b);
  } else if constexpr (Test == gt || Test == ge) {
    return compare<mirrored(Test)>(b, a);
  } else if constexpr (Test == lt) {
    return a < b;
  } else if constexpr (Test == eq) {
    return a == b;
  } else if constexpr (!may_be_nan) {
    return Test == le ? !(b < a) : !(a == b);
  } else if constexpr (Test == le) {
    return a <= b;
  } else if constexpr (Test == ne) {
    return std::islessgreater(a, b);
  } else {
    return !std::isunordered(a, b);
  }
}

template <class T>
constexpr T selp(T a, T b, bool c) {
  return choose(c, a, b);
}

}  // namespace ptxemu::emulator
