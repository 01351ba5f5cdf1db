#include "emulator/semantics/images/sampling.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ptxemu::emulator::images {
namespace {

// Fractions and weights are whole numbers of 256ths.
constexpr std::uint32_t fraction_bits = 8;
constexpr std::uint32_t whole = 1 << fraction_bits;

std::uint32_t share_of(std::uint32_t weight, std::uint32_t fraction) { return (weight * fraction + whole / 2) / whole; }

// NaN becomes 0.
std::int64_t floor_of(double value) {
  constexpr double limit = 0x1p60;
  if (!(std::abs(value) < limit)) return std::isnan(value) ? 0 : static_cast<std::int64_t>(std::copysign(limit, value));
  const auto truncated = static_cast<std::int64_t>(value);
  return truncated - (static_cast<double>(truncated) > value ? 1 : 0);
}

std::int64_t modulo(std::int64_t value, std::int64_t period) { return (value % period + period) % period; }

// Returns nothing for the border.
std::optional<std::int64_t> apply(AddressMode mode, std::int64_t index, std::int64_t length) {
  switch (mode) {
    case AddressMode::wrap: return modulo(index, length);
    case AddressMode::mirror: return std::min(modulo(index, 2 * length), modulo(-1 - index, 2 * length));
    case AddressMode::clamp: return std::clamp<std::int64_t>(index, 0, length - 1);
    default: return std::nullopt;
  }
}

// A normalized coordinate is first truncated to fixed point, so one that is meant to be the start of a texel may fall
// in the previous texel.
double in_texels(double normalized, AddressMode mode, std::uint32_t length) {
  const bool repeats = mode == AddressMode::wrap || mode == AddressMode::mirror;
  if (repeats && !(std::abs(normalized) < 0x1p24)) return 0;
  const double steps = std::max(0x1p21, 1.0 * whole * std::bit_ceil(length));
  return std::floor(normalized * steps) / steps * length;
}

// A cube's face: +x, -x, +y, -y, +z or -z.
struct Face {
  struct Axis {
    std::uint32_t index;
    double sign;
  };
  // The directions of its columns, of its rows, and away from the centre.
  static constexpr std::array<std::array<Axis, 3>, cube_faces> frames = {{{{{2, -1}, {1, -1}, {0, 1}}},
                                                                          {{{2, 1}, {1, -1}, {0, -1}}},
                                                                          {{{0, 1}, {2, 1}, {1, 1}}},
                                                                          {{{0, 1}, {2, -1}, {1, -1}}},
                                                                          {{{0, 1}, {1, -1}, {2, 1}}},
                                                                          {{{0, -1}, {1, -1}, {2, -1}}}}};

  // If axes tie, the last one wins.
  static Face towards(const Vector& direction) {
    std::uint32_t major = 0;
    for (const std::uint32_t axis : {1U, 2U}) {
      if (std::abs(direction[axis]) >= std::abs(direction[major])) major = axis;
    }
    return {2 * major + (direction[major] < 0 ? 1 : 0)};
  }

  Vector to_frame(const Vector& direction) const {
    Vector local;
    std::ranges::transform(frames[number], local.begin(), [&](Axis axis) { return axis.sign * direction[axis.index]; });
    return local;
  }
  Vector from_frame(const Vector& local) const {
    Vector direction;
    for (std::size_t i = 0; i < local.size(); ++i)
      direction[frames[number][i].index] = frames[number][i].sign * local[i];
    return direction;
  }
  // Where a direction intersects the face, in texels.
  Vector project(const Vector& direction, double width) const {
    const auto [s, t, major] = to_frame(direction);
    return {(s / major + 1) / 2 * width, (t / major + 1) / 2 * width, 0};
  }

  std::uint32_t number = 0;
};

// The first of the texels around a point, and how far the point is towards the next along each axis.
struct FilterCell {
  Index first{};
  std::array<std::uint32_t, 3> fractions{};

  Index corner(std::int64_t x, std::int64_t y, std::int64_t z = 0) const {
    return {first[0] + x, first[1] + y, first[2] + z};
  }
};

// A lookup in one level.
class Sampling {
 public:
  Sampling(const Object& texture, const Lookup& lookup, std::uint32_t level)
      : sampler_(texture.sampler),
        level_(texture.image.level(level)),
        axes_(texture.image.shape == Shape::line ? 2 : std::min(lookup.axes, texture.image.axes())),
        first_slice_(texture.image.first_slice_of(lookup.layer)),
        position_(lookup.position),
        offset_(lookup.offset) {
    // A 1D texture is sampled along the upper edge of a plane with one row, so a border above it has half the weight.
    if (texture.image.shape == Shape::line) {
      position_[1] = 0;
      offset_[1] = 0;
    }
    if (texture.image.shape == Shape::cube) {
      face_ = Face::towards(position_);
      position_ = face_.project(position_, level_.extent[0]);
    } else if (sampler_.normalized != 0) {
      for (std::uint32_t axis = 0; axis < axes_; ++axis) {
        position_[axis] = in_texels(position_[axis], sampler_.address_modes[axis], level_.extent[axis]);
      }
    }
  }

  void add_taps(Footprint& taps, std::uint32_t weight) const {
    if (sampler_.filter == Filter::point) return add(taps, nearest(), weight);
    const FilterCell around = settled(cell());
    const std::uint32_t far = share_of(weight, around.fractions[2]);
    add_square(taps, around, 0, weight - far);
    if (far != 0) add_square(taps, around, 1, far);
  }

  std::array<TexelAddress, 4> corners() const {
    const FilterCell around = cell();
    return {filtered_source(around.corner(0, 1)), filtered_source(around.corner(1, 1)),
            filtered_source(around.corner(1, 0)), filtered_source(around.corner(0, 0))};
  }

 private:
  Index nearest() const {
    Index texel{};
    for (std::uint32_t axis = 0; axis < axes_; ++axis) texel[axis] = floor_of(position_[axis]) + offset_[axis];
    return texel;
  }

  // Texels have their values at their centres.
  FilterCell cell() const {
    FilterCell around;
    for (std::uint32_t axis = 0; axis < axes_; ++axis) {
      const std::int64_t fixed = floor_of(position_[axis] * whole + 0.5) - whole / 2;
      around.first[axis] = (fixed >> fraction_bits) + offset_[axis];
      around.fractions[axis] = fixed & (whole - 1);
    }
    return around;
  }

  // Beyond a clamped edge one texel takes all the weight, so nothing is lost to rounding along that axis.
  FilterCell settled(FilterCell around) const {
    for (std::uint32_t axis = 0; axis < axes_ && sampler_.seamless == 0; ++axis) {
      const bool is_inside = around.first[axis] >= 0 && around.first[axis] + 1 < level_.extent[axis];
      if (!is_inside && sampler_.address_modes[axis] == AddressMode::clamp) around.fractions[axis] = 0;
    }
    return around;
  }

  // A GPU rounds the product of two fractions too, and gives the remaining weight to the other corners.
  void add_square(Footprint& taps, const FilterCell& around, std::int64_t z, std::uint32_t weight) const {
    const std::uint32_t right = share_of(weight, around.fractions[0]);
    const std::uint32_t left = weight - right;
    const std::uint32_t upper_left = share_of(left, whole - around.fractions[1]);
    const std::uint32_t lower_right = share_of(right, around.fractions[1]);
    add(taps, around.corner(0, 0, z), upper_left);
    add(taps, around.corner(1, 0, z), right - lower_right);
    add(taps, around.corner(0, 1, z), left - upper_left);
    add(taps, around.corner(1, 1, z), lower_right);
  }

  void add(Footprint& taps, const Index& texel, std::uint32_t weight) const {
    if (weight == 0) return;
    const double share = 1.0 * weight / whole;
    if (sampler_.seamless == 0 || sampler_.filter == Filter::point) return taps.push_back({source(texel), share});
    if (holds(texel, 0) || holds(texel, 1)) return taps.push_back({filtered_source(texel), share});
    // Only three texels meet at a cube's corner, and their mean stands in for the fourth.
    const Index inside = clamped(texel);
    for (const Index& met : {inside, Index{texel[0], inside[1]}, Index{inside[0], texel[1]}}) {
      taps.push_back({filtered_source(met), share / 3});
    }
  }

  bool holds(const Index& texel, std::uint32_t axis) const {
    return static_cast<std::uint64_t>(texel[axis]) < level_.extent[axis];
  }

  Index clamped(const Index& texel) const {
    return {*apply(AddressMode::clamp, texel[0], level_.extent[0]),
            *apply(AddressMode::clamp, texel[1], level_.extent[1])};
  }

  TexelAddress source(Index texel) const {
    for (std::uint32_t axis = 0; axis < texel.size(); ++axis) {
      if (holds(texel, axis)) continue;
      const auto moved = apply(sampler_.address_modes[axis], texel[axis], level_.extent[axis]);
      if (!moved) return std::nullopt;
      texel[axis] = *moved;
    }
    return level_.address_of(texel, first_slice_ + face_.number);
  }

  // In a seamless cube, a texel past one edge of a face is on the adjacent face.
  TexelAddress filtered_source(const Index& texel) const {
    if (sampler_.seamless == 0 || holds(texel, 0) == holds(texel, 1)) return source(texel);
    const double width = level_.extent[0];
    const auto centre = [&](std::int64_t index) { return (2 * static_cast<double>(index) + 1) / width - 1; };
    const Vector direction = face_.from_frame({centre(texel[0]), centre(texel[1]), 1});
    const Face next = Face::towards(direction);
    const Vector there = next.project(direction, width);
    return level_.address_of(clamped({floor_of(there[0]), floor_of(there[1])}), first_slice_ + next.number);
  }

  const Sampler& sampler_;
  Level level_;
  std::uint32_t axes_;
  std::uint32_t first_slice_;
  Face face_;
  Vector position_;  // in texels
  Index offset_;
};

}  // namespace

Footprint footprint_of(const Object& texture, const Lookup& lookup, double level) {
  const bool blends = texture.sampler.level_filter == Filter::linear;
  const auto fixed = static_cast<std::uint32_t>(blends ? floor_of(level * whole) : floor_of(level + 0.5) * whole);
  const std::uint32_t coarser = fixed % whole;
  Footprint taps;
  Sampling(texture, lookup, fixed / whole).add_taps(taps, whole - coarser);
  if (coarser != 0) Sampling(texture, lookup, fixed / whole + 1).add_taps(taps, coarser);
  return taps;
}

std::array<TexelAddress, 4> corners_of(const Object& texture, const Lookup& lookup) {
  return Sampling(texture, lookup, 0).corners();
}

TexelAddress texel_at(const Image& image, const Lookup& lookup, std::optional<std::uint32_t> level) {
  if (level ? *level >= std::max(image.levels, 1U) : lookup.layer >= std::max(image.layers, 1U)) return std::nullopt;
  const Level found = image.level(level.value_or(0));
  Index texel{};
  for (std::uint32_t axis = 0; axis < std::min(lookup.axes, image.axes()); ++axis) {
    const std::int64_t index = static_cast<std::int64_t>(lookup.position[axis]) + lookup.offset[axis];
    texel[axis] = *apply(AddressMode::clamp, index, found.extent[axis]);
    if (!level && texel[axis] != index) return std::nullopt;
  }
  return found.address_of(texel, image.first_slice_of(lookup.layer));
}

double length_of(const Object& texture, const Lookup& lookup, const Vector& gradient) {
  const Image& image = texture.image;
  if (image.shape == Shape::cube) {
    // The derivative of Face::project.
    const Face face = Face::towards(lookup.position);
    const auto [s, t, major] = face.to_frame(lookup.position);
    const auto [ds, dt, dmajor] = face.to_frame(gradient);
    return std::hypot(ds * major - s * dmajor, dt * major - t * dmajor) / (2 * major * major) * image.extent[0];
  }
  Vector texels{};
  for (std::uint32_t axis = 0; axis < image.axes(); ++axis) {
    texels[axis] = gradient[axis] * (texture.sampler.normalized != 0 ? image.extent[axis] : 1);
  }
  return std::sqrt(texels[0] * texels[0] + texels[1] * texels[1] + texels[2] * texels[2]);
}

// fmax and fmin drop a NaN.
double clamp_level(const Object& texture, double level) {
  const Sampler& sampler = texture.sampler;
  const double wanted = std::fmin(std::fmax(level + sampler.level_bias, sampler.least_level), sampler.greatest_level);
  return std::fmin(std::fmax(wanted, 0), std::max(texture.image.levels, 1U) - 1);
}

}  // namespace ptxemu::emulator::images
