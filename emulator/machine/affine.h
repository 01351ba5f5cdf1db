// A value that is a linear function of a thread's index in its block, as most indices and addresses are.
#pragma once

#include <concepts>

namespace ptxemu::emulator {

// base + per_x * %tid.x + per_y * %tid.y, wrapping as T does.
template <std::unsigned_integral T>
struct Affine {
  T base = 0;
  T per_x = 0;
  T per_y = 0;

  bool is_uniform() const { return (per_x | per_y) == 0; }

  Affine operator+(Affine other) const { return {base + other.base, per_x + other.per_x, per_y + other.per_y}; }
  Affine operator-(Affine other) const { return {base - other.base, per_x - other.per_x, per_y - other.per_y}; }
  Affine operator*(T factor) const { return {base * factor, per_x * factor, per_y * factor}; }
};

}  // namespace ptxemu::emulator
