// Numbers at the edges of their types, and next to a kernel's own constants.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/module.h"
#include "isa/types.h"
#include "verify/inputs/rng.h"

namespace ptxemu::verify {

struct Constants {
  void add_those_of(const isa::Function& function);

  // Both are sorted, without repeats.
  std::vector<std::uint64_t> integers;
  std::vector<double> reals;
};

// These return the bits of an element of that type.
std::uint64_t extreme_integer(isa::Type type, const Constants& constants, Rng& rng);
// It is finite, and at or next to a point where rounding or a conversion changes its mind.
std::uint64_t boundary_float(isa::Type type, const Constants& constants, Rng& rng);

}  // namespace ptxemu::verify
