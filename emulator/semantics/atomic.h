// The update functions that only atomics use. Each takes the old value first, and returns the new one.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "emulator/semantics/float/floating.h"

namespace ptxemu::emulator::atomic {

using Quad = std::array<std::uint32_t, 4>;

template <class T>
constexpr T exch(T /*old*/, T b) {
  return b;
}

template <class T>
constexpr T cas(T old, T b, T c) {
  return old == b ? c : old;
}

constexpr std::uint32_t inc(std::uint32_t old, std::uint32_t b) { return old >= b ? 0 : old + 1; }
constexpr std::uint32_t dec(std::uint32_t old, std::uint32_t b) { return old == 0 || old > b ? b : old - 1; }

// In global memory, the addition passes a NaN through unchanged.
inline double add_in_global(double old, double b) {
  return std::isnan(b) ? b : std::isnan(old) ? old : floating::add(old, b);
}
inline double add_in_shared(double old, double b) { return floating::result<double>(old + b, old, b); }

}  // namespace ptxemu::emulator::atomic
