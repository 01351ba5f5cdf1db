// Which texels a texture fetch reads, and with what weights.
#pragma once

#include <array>
#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <optional>

#include "emulator/semantics/images/image.h"

namespace ptxemu::emulator::images {

using Vector = std::array<double, 3>;

struct Lookup {
  // The number of coordinates that the instruction gives. A 1D fetch from a plane reads its first row.
  std::uint32_t axes = 1;
  Vector position{};  // a direction, for a cube
  std::uint32_t layer = 0;
  Index offset{};
};

// A texel's address, or nothing for the border.
using TexelAddress = std::optional<std::uint64_t>;

struct Tap {
  TexelAddress source;
  double weight = 1;
};

// The weights add up to 1, and none is 0.
using Footprint = boost::container::static_vector<Tap, 16>;

// `level` is 0, or comes from clamp_level.
Footprint footprint_of(const Object& texture, const Lookup& lookup, double level);
// The four texels of tld4, in its order.
std::array<TexelAddress, 4> corners_of(const Object& texture, const Lookup& lookup);
// Looks up integer coordinates, which bypass the sampler. Returns nothing if there is no such texel, except that
// coordinates are clamped when a level is given.
TexelAddress texel_at(const Image& image, const Lookup& lookup, std::optional<std::uint32_t> level);

// How many texels of the first level a step along this gradient covers.
double length_of(const Object& texture, const Lookup& lookup, const Vector& gradient);
// Applies the sampler's bias and limits.
double clamp_level(const Object& texture, double level);

}  // namespace ptxemu::emulator::images
