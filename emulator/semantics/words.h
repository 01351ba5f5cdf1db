// How values are represented in 32-bit registers.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace ptxemu::emulator {

// A 64-bit integer as it lies in the register file. Arithmetic on this form vectorizes without shuffling lanes.
struct WordPair {
  std::uint32_t low = 0;
  std::uint32_t high = 0;
};

// The same, to be compared and shifted as a signed number.
struct SignedWordPair : WordPair {};

template <class T>
concept InWords = std::derived_from<T, WordPair>;

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 1, std::uint8_t,
                                  std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                                     std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

// A narrow value is taken from the low bits.
template <class T>
constexpr T from_words(WordPair words) {
  if constexpr (InWords<T>) {
    return T{words};
  } else if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(std::uint64_t{words.high} << 32 | words.low);
  } else {
    return std::bit_cast<T>(static_cast<BitsOf<T>>(words.low));
  }
}

// A narrow value is extended to the low word: sign-extended if it is a signed integer, and otherwise zero-extended.
template <class T>
constexpr WordPair to_words(T value) {
  if constexpr (InWords<T>) {
    return value;
  } else if constexpr (sizeof(T) == 8) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    return {static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32)};
  } else if constexpr (std::signed_integral<T>) {
    return {static_cast<std::uint32_t>(std::int32_t{value})};
  } else {
    return {std::bit_cast<BitsOf<T>>(value)};
  }
}

}  // namespace ptxemu::emulator
