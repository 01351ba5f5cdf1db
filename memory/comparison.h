// Which elements of two arrays differ.
#pragma once

#include <boost/dynamic_bitset.hpp>
#include <optional>

#include "memory/typed_array.h"

namespace ptxemu::memory {

// Allows |got - want| <= absolute + relative * |want|. An infinity equals only itself, and any NaN equals any NaN.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

// A bit for each element. Both arrays have the same size, and are read as `want`'s type. They are compared bit for bit
// if there is no tolerance, or if that is a bit type, whose elements are not numbers.
boost::dynamic_bitset<> differing_elements(std::span<const std::byte> got, ArrayView want,
                                           const std::optional<Tolerance>& tolerance);

// How many steps from one value of a floating-point type to the next lead from `a` to `b`; the two zeros are at one
// place. Nothing for another type, or for a NaN.
std::optional<std::uint64_t> ulps_between(isa::Type type, std::uint64_t a, std::uint64_t b);

}  // namespace ptxemu::memory
