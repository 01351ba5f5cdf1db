#include "verify/inputs/values.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "isa/types.h"
#include "memory/element.h"

namespace ptxemu::verify {
namespace {

using isa::Type;

struct RealStyle {
  int least_exponent = 0;
  int most_exponent = 0;
  bool negative_too = false;
  // If not 0, the number is a small multiple of this. Such numbers add exactly, and multiples of 0.5 give rounding
  // ties.
  double step = 0;
  // Added to each number.
  double centre = 0;
};

// Most styles keep sums and products finite, since a NaN would hide whatever else went into it.
constexpr auto real_styles = std::to_array<RealStyle>({{-1, 0},
                                                       {-1, 0},
                                                       {-4, -1},
                                                       {-2, 3},
                                                       {-3, 0, true},
                                                       {-3, 0, true},
                                                       {-2, 3, true},
                                                       {-10, 10, true},
                                                       {.step = 1},
                                                       {.negative_too = true, .step = 0.5}});
constexpr auto styles_near_one = std::to_array<RealStyle>(
    {{-1, 0}, {-4, -1}, {-3, 0, true}, {-3, 0, true}, {-2, 1, true}, {.negative_too = true, .step = 0.5}});
// Differences of such numbers cancel, and their exponentials all underflow.
constexpr RealStyle far_cluster{-3, 0, true, 0, -1024};
constexpr auto large_styles = std::to_array<RealStyle>({{4, 7}, {4, 7, true}, {-2, 9, true}, far_cluster, far_cluster});
constexpr RealStyle large_halves{1, 3, true};
constexpr RealStyle exact_sums{.negative_too = true, .step = 0.25};
// Their sum grows, until a narrow accumulator loses the terms.
constexpr RealStyle growing_sums{.step = 0.25};
constexpr RealStyle any_magnitude{-1022, 1023, true};

class RealFormat {
 public:
  explicit RealFormat(Type type)
      : type_(type),
        fraction_bits_(memory::precision_of(type) - 1),
        bias_((1 << (isa::bits_of(type) - fraction_bits_ - 2)) - 1),
        sign_(std::uint64_t{1} << (isa::bits_of(type) - 1)) {}

  std::uint64_t ordinary(const RealStyle& style, Rng& rng) const {
    if (style.step != 0) {
      const std::int64_t steps = style.negative_too ? rng.between(-7, 7) : rng.between(0, 3);
      return memory::round_to_float(type_, style.step * static_cast<long double>(steps));
    }
    const std::uint64_t exponent =
        bias_ + rng.between(std::max(style.least_exponent, 1 - bias_), std::min(style.most_exponent, bias_));
    const std::uint64_t noise = rng.next();
    const std::uint64_t bits =
        (style.negative_too ? noise & sign_ : 0) | exponent << fraction_bits_ | (noise & (unit() - 1));
    return style.centre == 0 ? bits : memory::round_to_float(type_, style.centre + memory::decode(type_, bits));
  }

  std::uint64_t special(Rng& rng) const {
    const std::uint64_t infinity = sign_ - unit();
    const std::uint64_t magnitude =
        rng.pick<std::uint64_t>({0, 0, infinity, infinity, infinity + unit() / 2, rng.below(unit()), infinity - 1,
                                 static_cast<std::uint64_t>(bias_) << fraction_bits_, ordinary(any_magnitude, rng)});
    return magnitude > infinity || rng.one_in(2) ? magnitude : magnitude ^ sign_;
  }

 private:
  std::uint64_t unit() const { return std::uint64_t{1} << fraction_bits_; }

  Type type_;
  int fraction_bits_;
  int bias_;
  std::uint64_t sign_;
};

// Code may take another path past one of its constants.
RealStyle large_style(isa::Type type, const Constants* constants, Rng& style) {
  if (type == Type::f16) return large_halves;
  const double constant =
      constants != nullptr && !constants->reals.empty() ? std::abs(style.pick(constants->reals)) : 0;
  if (constant < 256 || constant > 1 << 14 || style.one_in(2)) return style.pick(large_styles);
  return {std::ilogb(constant) - 1, std::ilogb(constant) + 1, true};
}

// `style` draws the same numbers for every element of an array; `rng` differs from element to element.
std::uint64_t make_real(const InferredUse& use, const DataProfile& profile, Rng& style, Rng& rng) {
  const RealFormat format(use.type);
  if (profile.scale == DataProfile::Scale::large)
    return format.ordinary(large_style(use.type, profile.constants, style), rng);
  if (profile.scaled_with_specials) {
    const std::uint64_t special = memory::round_to_float(use.type, style.pick({HUGE_VALL, -HUGE_VALL, std::nanl("")}));
    if (rng.one_in(8)) return special;
  }
  if (profile.scale == DataProfile::Scale::exact)
    return format.ordinary(profile.repeats ? growing_sums : exact_sums, rng);
  if (profile.scale == DataProfile::Scale::near_one) return format.ordinary(style.pick(styles_near_one), rng);
  if (profile.edges == DataProfile::Edges::floats && rng.one_in(profile.edge_odds))
    return boundary_float(use.type, *profile.constants, rng);
  const auto allowed = [&](std::uint64_t bits) { return profile.finite ? made_finite(use.type, bits) : bits; };
  if (profile.special_odds != 0 && rng.one_in(profile.special_odds)) return allowed(format.special(rng));
  if (style.one_in(4) && !use.landmarks.empty() && rng.one_in(4)) return allowed(rng.pick(use.landmarks));
  return format.ordinary(style.pick(real_styles), rng);
}

std::uint64_t make_small_integer(std::uint64_t position, Rng& style, Rng& rng) {
  const std::uint64_t range = style.pick<std::uint64_t>({2, 4, 8, 16, 16, 32, 100, 256});
  switch (style.below(8)) {
    case 0: return position;                             // as a scatter needs
    case 1: return position * range + rng.below(range);  // as the starts of rows are
    case 2: return rng.one_in(4) ? 0 - 1 - rng.below(2) : rng.below(range);
    default: return rng.below(range);
  }
}

std::uint64_t make_integer(std::uint64_t position, const InferredUse& use, Rng& style, Rng& rng) {
  const bool any_bits = style.one_in(2) && use.kind != InferredUse::Kind::index;
  if (style.one_in(2) && !use.landmarks.empty() && rng.one_in(2)) {
    const std::uint64_t landmark = rng.pick(use.landmarks);
    return landmark + rng.pick({0, 0, 0, 1, -1});
  }
  return any_bits ? rng.next() : make_small_integer(position, style, rng);
}

// These bits are ordinary numbers when read as any floating-point type.
std::uint64_t make_bits_of_reals(Rng& rng) { return (rng.next() & 0x80ff'80ff'80ff'80ff) | 0x3f00'3f00'3f00'3f00; }

std::uint64_t any_element_at(std::uint64_t address, const InferredUse& use, const DataProfile& profile,
                             const GeneratedAddresses& addresses) {
  if (use.signal && profile.clean_start && use.kind != InferredUse::Kind::pointer) return 0;
  if (profile.zeroed.contains(addresses.region_of(address))) return 0;
  Rng style(profile.style, profile.one_style_for_all ? 0 : addresses.region_of(address));
  const bool repeats = profile.repeats && use.kind != InferredUse::Kind::real && use.kind != InferredUse::Kind::pointer;
  if (repeats) address = addresses.region_of(address);
  Rng rng(profile.seed, address);
  if (use.kind == InferredUse::Kind::real) return make_real(use, profile, style, rng);
  if (use.kind == InferredUse::Kind::pointer) {
    // A linked list needs null pointers to end, but a table of row pointers must have none.
    const bool may_be_null = std::ranges::count(use.landmarks, 0) != 0 || style.one_in(4);
    return may_be_null && rng.one_in(3) ? 0 : addresses.loaded(rng.next());
  }
  // What is only moved may be floats, which a tolerance keeps tame.
  const bool stays_tame = use.kind == InferredUse::Kind::opaque && profile.scale != DataProfile::Scale::any;
  if (use.kind != InferredUse::Kind::index && profile.edges != DataProfile::Edges::none && !stays_tame &&
      rng.one_in(profile.edge_odds)) {
    if (profile.edges == DataProfile::Edges::integers) return extreme_integer(use.type, *profile.constants, rng);
    // Integer instructions may work on the bits of a float.
    if (use.size() >= 4) return boundary_float(use.size() == 4 ? Type::f32 : Type::f64, *profile.constants, rng);
  }
  if (use.kind == InferredUse::Kind::opaque && (!style.one_in(3) || stays_tame)) {
    const bool pointer = profile.opaque_pointers && use.size() == 8 && style.one_in(2);
    return pointer ? addresses.loaded(rng.next()) : make_bits_of_reals(rng) >> (use.size() == 1 ? address % 2 * 8 : 0);
  }
  std::uint64_t integer = make_integer(address % GeneratedAddresses::spacing / use.size(), use, style, rng);
  if (profile.no_negative_indices && use.kind == InferredUse::Kind::index && integer >> 63 != 0) integer = 0 - integer;
  return (profile.multiples_of_16 ? integer * 16 : integer) +
         (use.kind == InferredUse::Kind::index ? profile.index_base : 0);
}

}  // namespace

DataProfile make_data_profile(Rng& rng) {
  return {.seed = rng.next(),
          .style = rng.next(),
          .one_style_for_all = rng.one_in(3),
          .multiples_of_16 = rng.one_in(5),
          .special_odds = rng.pick<std::uint32_t>({0, 0, 0, 0, 0, 0, 64, 4}),
          .clean_start = !rng.one_in(3),
          .opaque_pointers = rng.one_in(2)};
}

std::uint64_t element_at(std::uint64_t address, const InferredUse& use, const DataProfile& profile,
                         const GeneratedAddresses& addresses) {
  const std::uint64_t bits = any_element_at(address, use, profile, addresses);
  if (!profile.finite || use.kind != InferredUse::Kind::opaque || use.size() == 1) return bits;
  // What is only moved may be a float.
  return made_finite(use.size() == 2   ? Type::f16
                     : use.size() == 4 ? Type::f32
                                       : Type::f64,
                     bits & ~std::uint64_t{0} >> (64 - 8 * use.size()));
}

std::uint64_t made_finite(Type type, std::uint64_t bits) {
  return std::isfinite(memory::decode(type, bits)) ? bits : memory::round_to_float(type, 1);
}

std::uint64_t make_real_scalar(const InferredUse& use, const DataProfile& profile, Rng& rng) {
  return make_real(use, profile, rng, rng);
}

}  // namespace ptxemu::verify
