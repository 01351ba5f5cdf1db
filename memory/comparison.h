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

// Whether two elements are within the tolerance of each other. The type must not be a bit type.
bool is_close(isa::Type type, std::uint64_t got, std::uint64_t want, Tolerance tolerance);

// Returns a bit for each element, set where they differ. Both arrays have the same size, and are read as `want`'s type.
// They are compared bit for bit if there is no tolerance, or if the type is a bit type, whose elements are not numbers.
boost::dynamic_bitset<> differing_elements(std::span<const std::byte> got, ArrayView want,
                                           const std::optional<Tolerance>& tolerance);

// The distance from `a` to `b` in units in the last place, with +0 and -0 taken as one value. Returns nothing for a
// NaN, or for a type that is not floating-point.
std::optional<std::uint64_t> ulps_between(isa::Type type, std::uint64_t a, std::uint64_t b);

}  // namespace ptxemu::memory
