#include "verify/inputs/edge_values.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "memory/element.h"

namespace ptxemu::verify {
namespace {

using isa::Type;

template <class T>
void sort_out(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

// Halfway between two neighbours that have this many bits of precision.
long double tie(int precision, int exponent, Rng& rng) {
  const std::uint64_t lower = (std::uint64_t{1} << (precision - 1)) + rng.below(std::uint64_t{1} << (precision - 1));
  return std::ldexp(static_cast<long double>(lower) + 0.5L, exponent - precision + 1);
}

long double boundary(Type type, const Constants& constants, Rng& rng) {
  const int precision = memory::precision_of(type);
  const int most_exponent = (1 << (isa::bits_of(type) - precision - 1)) - 1;
  switch (rng.below(10)) {
    case 0: return static_cast<long double>(rng.below(rng.pick({2, 8, 512}))) / 2;
    // Where a float stops having fractions, and where integer types end.
    case 1:
      return std::ldexp(1.0L,
                        rng.pick({precision - 2, precision - 1, precision, 7, 8, 15, 16, 22, 23, 24, 31, 32, 63, 64}));
    case 2: return std::ldexp(1.0L, static_cast<int>(rng.between(1 - most_exponent - precision, most_exponent)));
    case 3: {
      const int narrower = rng.pick({3, 4, 8, 8, 11, 11, 24});
      return tie(narrower, static_cast<int>(rng.between(-3, 8)), rng);
    }
    // The ends of f16, of the fp8 types, and of exp's range.
    case 4:
      return rng.pick({65504.0L, 65520.0L, 0x1p-14L, 0x1p-24L, 0x1p-25L, 448.0L, 464.0L, 57344.0L, 88.72284L, 87.33655L,
                       709.7827L});
    case 5: return rng.one_in(2) ? std::ldexp(1.0L, 1 - most_exponent) : std::ldexp(1.0L, most_exponent + 1);
    case 6: return tie(precision - 1, static_cast<int>(rng.between(0, precision + 8)), rng);
    case 7: return static_cast<long double>(rng.below(1 << 12));
    default: return constants.reals.empty() ? 1 : std::abs(rng.pick(constants.reals));
  }
}

}  // namespace

void Constants::add_those_of(const isa::Function& function) {
  for (const isa::Instruction& instruction : function.body) {
    for (const isa::Operand& operand : instruction.operands) {
      const auto* constant = operand.terms.empty() ? nullptr : operand.terms.front().as<isa::Immediate>();
      if (constant == nullptr) continue;
      if (constant->is_integer()) {
        integers.push_back(constant->bits);
      } else if (constant->kind == isa::Immediate::Kind::f32) {
        reals.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(constant->bits)));
      } else {
        reals.push_back(std::bit_cast<double>(constant->bits));
      }
    }
  }
  std::erase_if(reals, [](double value) { return !std::isfinite(value); });
  sort_out(integers);
  sort_out(reals);
}

std::uint64_t extreme_integer(Type type, const Constants& constants, Rng& rng) {
  const std::uint32_t bits = isa::bits_of(type);
  const std::uint64_t least = std::uint64_t{1} << (bits - 1);
  std::uint64_t near = 0;
  switch (rng.below(8)) {
    case 0:
    case 1: return rng.pick<std::uint64_t>({least, least, least - 1, 0 - least, ~std::uint64_t{0}, 0, 1});
    case 2: near = rng.one_in(2) ? least : 0; break;
    case 3: near = std::uint64_t{1} << rng.below(bits); break;
    case 4: near = 0 - (std::uint64_t{1} << rng.below(bits)); break;
    // Each byte is at an edge, for arithmetic on packed lanes.
    case 5:
      for (std::uint32_t byte = 0; byte < bits / 8; ++byte)
        near = near << 8 | rng.pick<std::uint64_t>({0, 0, 1, 0x7f, 0x80, 0xff, 0xff});
      return near;
    case 6: near = constants.integers.empty() ? 0 : rng.pick(constants.integers); break;
    default: {
      const std::uint64_t noise = rng.next();
      return noise >> rng.between(64 - bits, 63);
    }
  }
  return near + rng.pick({0, 0, 1, -1});
}

std::uint64_t boundary_float(Type type, const Constants& constants, Rng& rng) {
  const std::uint64_t sign = std::uint64_t{1} << (isa::bits_of(type) - 1);
  const std::uint64_t infinity = sign - (std::uint64_t{1} << (memory::precision_of(type) - 1));
  const auto nearest = static_cast<std::int64_t>(memory::round_to_float(type, boundary(type, constants, rng)));
  const std::uint64_t magnitude = std::clamp<std::int64_t>(nearest + rng.pick({0, 0, 0, 1, -1, -1, 2, 3}), 0,
                                                           static_cast<std::int64_t>(infinity) - 1);
  return rng.one_in(3) ? magnitude | sign : magnitude;
}

}  // namespace ptxemu::verify
