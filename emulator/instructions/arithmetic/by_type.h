// Picks the instance of a function template that suits an instruction's type.
#pragma once

#include <concepts>
#include <cstdint>
#include <utility>

#include "emulator/decode/lowering.h"
#include "emulator/semantics/float/format.h"
#include "emulator/semantics/packed.h"
#include "emulator/semantics/type_facts.h"
#include "emulator/semantics/word_pair.h"
#include "isa/types.h"

namespace ptxemu::emulator {

// Candidate C++ types for a PTX type, of which the first that fits is chosen. An unsigned one fits any type of its
// width.
template <class... T>
struct Types {};

// Two Ts packed in a word.
template <class T>
struct Two {
  using Element = T;
};

using Widths = Types<std::uint16_t, std::uint32_t, WordPair>;
using Integers = Types<std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, SignedWordPair, WordPair>;
using WordIntegers = Types<std::int32_t, std::uint32_t>;
using HostFloats = Types<float, double>;
using Floats = Types<float, double, Half, BFloat, Two<Half>, Two<BFloat>>;

template <class T>
concept Packed = std::same_as<T, Two<typename T::Element>>;

template <class T>
bool fits(isa::Type type) {
  using enum isa::Type;
  if constexpr (std::same_as<T, double>) return type == f64;
  if constexpr (std::same_as<T, float>) return type == f32;
  if constexpr (std::same_as<T, Half>) return type == f16;
  if constexpr (std::same_as<T, BFloat>) return type == bf16;
  if constexpr (std::same_as<T, Two<Half>>) return type == f16x2;
  if constexpr (std::same_as<T, Two<BFloat>>) return type == bf16x2;
  if constexpr (std::same_as<T, Two<std::int16_t>>) return type == s16x2;
  if constexpr (std::same_as<T, Two<std::uint16_t>>) return type == u16x2 || type == s16x2;
  return isa::bits_of(type) == width_of<T> && (!Signed<T> || is_signed(type));
}

// `Pick` is the type of a lambda such as `[]<class T>() { return &add<T>; }`.
template <class Pick, class T>
constexpr auto picked() {
  if constexpr (Packed<T>) {
    return on_both_halves<picked<Pick, typename T::Element>()>;
  } else {
    return Pick{}.template operator()<T>();
  }
}

template <Vectorize Vectorized, class Pick, class T, class... Others>
Operation first_fitting(const Lowering& lowering, Primitive primitive, isa::Type type, Types<T, Others...>) {
  if (fits<T>(type)) {
    Operation operation = [&] {
      if constexpr (Vectorized == Vectorize::yes) {
        return lowering.vectorized<picked<Pick, T>()>(primitive);
      } else {
        return Lowering::scalar<picked<Pick, T>()>(primitive);
      }
    }();
    if constexpr (Packed<T>)
      return std::move(operation).on(lifting::type_of<typename T::Element>()).with(&Semantics::packed);
    return operation;
  }
  if constexpr (sizeof...(Others) == 0) {
    lowering.unsupported();
  } else {
    return first_fitting<Vectorized, Pick>(lowering, primitive, type, Types<Others...>());
  }
}

template <class Candidates, class Pick>
Operation vectorized_for(const Lowering& lowering, Primitive primitive, isa::Type type, Pick) {
  return first_fitting<Vectorize::yes, Pick>(lowering, primitive, type, Candidates());
}

template <class Candidates, class Pick>
Operation scalar_for(const Lowering& lowering, Primitive primitive, isa::Type type, Pick) {
  return first_fitting<Vectorize::no, Pick>(lowering, primitive, type, Candidates());
}

// Finishes decoding an instruction of the usual shape: takes its type, and emits the op.
template <class Candidates, class Pick>
void emit_by_type(Lowering& lowering, Primitive primitive, Pick pick, Settings settings = {}) {
  lowering.emit(vectorized_for<Candidates>(lowering, primitive, lowering.take_type(), pick), settings);
}

}  // namespace ptxemu::emulator
