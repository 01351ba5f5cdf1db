#include "tests/hardware/probes/values.h"

#include <algorithm>
#include <array>
#include <vector>

#include "emulator/semantics/type_facts.h"

namespace ptxemu::test {
namespace {

using emulator::FloatFormat;
using isa::Type;
using Values = std::vector<std::uint64_t>;

constexpr std::uint32_t most_edges = 48;

constexpr std::uint64_t ones(std::uint32_t count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

int between(int least, int greatest, Random& random) {
  return least + static_cast<int>(random() % static_cast<std::uint64_t>(greatest - least + 1));
}

Type element_of(Type type) {
  switch (type) {
    case Type::u16x2: return Type::u16;
    case Type::s16x2: return Type::s16;
    case Type::e4m3x2: return Type::e4m3;
    case Type::e5m2x2: return Type::e5m2;
    case Type::tf32: return Type::f32;
    default: return emulator::unpacked(type);
  }
}

int greatest_exponent(FloatFormat format) { return 1 - format.least_exponent(); }

// An exponent below the least normal value's makes a subnormal.
std::uint64_t float_of(FloatFormat format, int exponent, std::uint64_t fraction = 0) {
  const int field = std::clamp(exponent + greatest_exponent(format), 0, 2 * greatest_exponent(format));
  return static_cast<std::uint64_t>(field) << format.fraction_bits | (fraction & ones(format.fraction_bits));
}

Values special_floats(FloatFormat format) {
  const std::uint64_t infinity = format.exponent_mask();
  const std::uint64_t minus = format.sign_bit();
  const std::uint64_t quiet = format.least_normal() / 2;
  return {0, minus, infinity, minus | infinity, format.canonical_nan(), infinity | 1, minus | infinity | quiet | 2};
}

Values float_edges(FloatFormat format) {
  const std::uint64_t one = float_of(format, 0);
  const std::uint64_t least = format.least_normal();
  Values edges = special_floats(format);
  for (const std::uint64_t size :
       {std::uint64_t{1}, least - 1, least, least + 1, one - 2, one - 1, one, one + 1, float_of(format, -1),
        float_of(format, 0, least / 2), float_of(format, 1, least / 4), float_of(format, 15), float_of(format, 31),
        float_of(format, 63), format.largest()}) {
    edges.insert(edges.end(), {size, size | format.sign_bit()});
  }
  // fma.oob's NaN, and what rounds up to the least normal f32 or only just fails to.
  if (format.sign_bit() == 0x8000) edges.insert(edges.end(), {0x7ff7, 0xfff7});
  if (format.fraction_bits == 52) {
    for (const std::uint32_t kept : {22U, 23U, 24U}) edges.push_back(float_of(format, -127, ~ones(52 - kept)));
  }
  return edges;
}

Values integer_edges(std::uint32_t bits) {
  const std::uint64_t top = 1ULL << (bits - 1);
  Values edges{0, 1, 2, 3, 7, 8, 15, 16, 24, 31, 32, 33, 63, 64, 65, 127, 128, 255, 256, 257, 0x7fffff, 0x800000};
  edges.insert(edges.end(), {top - 1, top, top + 1, ones(bits / 2 - 1), ones(bits / 2), ones(bits / 2) + 1});
  for (const std::uint64_t size : {1, 2, 3, 31, 32, 128, 129, 32768}) edges.push_back(-size);
  for (std::uint64_t& edge : edges) edge &= ones(bits);
  return edges;
}

// Ends in a run of zeros or of ones as often as not, which makes ties.
std::uint64_t random_fraction(FloatFormat format, Random& random) {
  const std::uint64_t tail = ones(between(0, format.fraction_bits, random));
  const std::uint64_t bits = random();
  return std::array{bits, bits, bits & ~tail, bits | tail}[random() % 4];
}

std::uint64_t float_between(FloatFormat format, int least, int greatest, Random& random) {
  const int exponent = between(least, greatest, random);
  const std::uint64_t size = float_of(format, exponent, random_fraction(format, random));
  return size | (random() & format.sign_bit());
}

std::uint64_t random_float(FloatFormat format, Random& random) {
  // Exponents near 1, of integers, and where f16, fp8 and f32 underflow and overflow.
  constexpr auto ranges = std::to_array<std::array<int, 2>>(
      {{-2, 2}, {-2, 2}, {0, 65}, {-26, 16}, {-151, -124}, {125, 129}, {-66, -60}, {-1023, 1023}});
  const auto [least, greatest] = ranges[random() % ranges.size()];
  const int limit = greatest_exponent(format);
  if (least > limit || greatest < -limit) return random() & (2 * format.sign_bit() - 1);
  return float_between(format, std::max(least, -limit), std::min(greatest, limit), random);
}

std::uint64_t random_integer(std::uint32_t bits, Random& random) {
  const std::uint64_t any = random();
  const std::uint64_t shorter = (any & ones(bits)) >> random() % bits;
  return std::array{any, any, shorter, -shorter, any % 70}[random() % 5] & ones(bits);
}

// Fills `bits` with elements, the lowest first.
std::uint64_t packed(std::uint32_t bits, Type element, auto next) {
  std::uint64_t value = 0;
  for (std::uint32_t at = 0; at < bits; at += isa::bits_of(element)) value |= next(at) << at;
  return value;
}

std::uint64_t edge_for(const Values& edges, std::uint32_t thread, std::uint32_t nth) {
  return edges[(nth == 0 ? thread / most_edges : thread) % most_edges % edges.size()];
}

std::uint64_t matrix_float(FloatFormat format, std::uint32_t kind, Random& random) {
  const int limit = greatest_exponent(format);
  switch (kind) {
    case 0: return float_between(format, -2, 2, random);
    case 1: return float_between(format, -std::min(limit, 20), std::min(limit / 2, 20), random);
    case 2: return float_between(format, -limit, random() % 2 == 0 ? -limit : -limit / 2, random);
    case 3: return float_between(format, limit / 2 - 3, limit / 2, random);
    case 4: return random() % 64 == 0 ? special_floats(format)[random() % 6] : float_between(format, -2, 2, random);
    default: return random() % 8 != 0 ? random() & format.sign_bit() : float_between(format, -limit, limit, random);
  }
}

}  // namespace

Draw edges_then_random(Type type, std::uint32_t nth) {
  if (type == Type::pred) return [](std::uint32_t, Random& random) { return random() % 2; };
  const Type element = element_of(type);
  const bool is_float = emulator::is_float(element);
  const Values edges = is_float ? float_edges(emulator::format_of_type(element)) : integer_edges(isa::bits_of(element));
  return [=](std::uint32_t thread, Random& random) {
    return packed(isa::bits_of(type), element, [&](std::uint32_t at) {
      if (at == 0 && thread < most_edges * most_edges) {
        if (nth < 2) return edge_for(edges, thread, nth);
      }
      if (random() % 4 == 0) return edges[random() % edges.size()];
      return is_float ? random_float(emulator::format_of_type(element), random)
                      : random_integer(isa::bits_of(element), random);
    });
  };
}

std::uint64_t matrix_elements(Type type, std::uint32_t kind, Random& random) {
  const Type element = element_of(type);
  if (element == Type::s32) {
    return packed(64, element, [&](std::uint32_t) {
      // Near enough to the limits for a product to overflow, and perhaps to come back.
      return kind < 3 ? random_integer(32, random)
                      : (0x80000000 + between(-(8 << 4 * (kind - 2)), 200, random)) & ones(32);
    });
  }
  if (!emulator::is_float(element)) return random();
  return packed(64, element,
                [&](std::uint32_t) { return matrix_float(emulator::format_of_type(element), kind, random); });
}

std::uint64_t sparsity_metadata(Type type, Random& random) {
  const Values choices =
      type == Type::tf32 ? Values{0b0100, 0b1110} : Values{0b0100, 0b1000, 0b1001, 0b1100, 0b1101, 0b1110};
  return packed(32, Type::u4, [&](std::uint32_t) { return choices[random() % choices.size()]; });
}

}  // namespace ptxemu::test
