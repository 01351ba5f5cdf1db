// Lifts a function on 16-bit elements to a packed type such as f16x2.
#pragma once

#include <cstdint>
#include <type_traits>

#include "emulator/semantics/words.h"

namespace ptxemu::emulator {

template <auto Function>
struct OnBothHalves;

template <class Element, class... In, Element (*Function)(In...)>
struct OnBothHalves<Function> {
  template <class>
  using Packed = std::uint32_t;

  static constexpr std::uint32_t apply(Packed<In>... operands) {
    const std::uint32_t low = to_words(Function(from_words<In>({operands})...)).low;
    const std::uint32_t high = to_words(Function(from_words<In>({operands >> 16})...)).low;
    return high << 16 | (low & 0xffff);
  }
};

template <auto Function>
inline constexpr auto on_both_halves = &OnBothHalves<Function>::apply;

}  // namespace ptxemu::emulator
