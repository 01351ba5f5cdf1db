// f32 and f64 arithmetic in any rounding mode.
#pragma once

#include <concepts>

#include "emulator/semantics/float/floating.h"
#include "emulator/semantics/float/soft_float.h"

namespace ptxemu::emulator::directed {

using soft::Rounder;

template <std::floating_point T>
soft::Number exact(T a) {
  return soft::unpack(format_of<T>, floating::bits(a));
}

// `operands` are in the order in which their NaNs take precedence.
template <std::floating_point T>
T rounded(const soft::Number& number, Rounder rounder, std::same_as<T> auto... operands) {
  const auto pattern = static_cast<BitsOf<T>>(soft::pack(format_of<T>, number, rounder));
  return floating::result<T>(floating::from_bits<T>(pattern), operands...);
}

template <std::floating_point T>
T add(const Rounder& rounder, T a, T b) {
  return rounded<T>(soft::sum(exact(a), exact(b), rounder.mode), rounder, b, a);
}

template <std::floating_point T>
T sub(const Rounder& rounder, T a, T b) {
  return rounded<T>(soft::sum(exact(a), soft::negated(exact(b)), rounder.mode), rounder, b, a);
}

template <std::floating_point T>
T mul(const Rounder& rounder, T a, T b) {
  return rounded<T>(soft::product(exact(a), exact(b)), rounder, b, a);
}

template <std::floating_point T>
T fma(const Rounder& rounder, T a, T b, T c) {
  return rounded<T>(soft::sum(soft::product(exact(a), exact(b)), exact(c), rounder.mode), rounder, b, c, a);
}

template <std::floating_point T>
T div(const Rounder& rounder, T a, T b) {
  return rounded<T>(soft::quotient(exact(a), exact(b)), rounder, a, b);
}

template <std::floating_point T>
T rcp(const Rounder& rounder, T a) {
  return div<T>(rounder, 1, a);
}

template <std::floating_point T>
T sqrt(const Rounder& rounder, T a) {
  return rounded<T>(soft::square_root(exact(a)), rounder, a);
}

}  // namespace ptxemu::emulator::directed
