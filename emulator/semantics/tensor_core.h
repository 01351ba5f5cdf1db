// D = A * B + C on whole matrices, with the summation that tensor cores have been observed to use.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "emulator/semantics/bitwise.h"
#include "emulator/semantics/float/directed.h"
#include "emulator/semantics/float/floating.h"
#include "emulator/semantics/integer.h"
#include "emulator/semantics/type_facts.h"
#include "isa/types.h"

namespace ptxemu::emulator::tensor_core {

inline constexpr std::uint32_t max_elements = 1024;

// A float sum adds `products` products per step. They and c are aligned to their largest exponent, truncated to
// `fraction_bits`, and added exactly. The total is then truncated to an f32, or rounded to an f16.
struct Summation {
  // How ptxas implements an instruction that the GPU has no hardware for.
  enum class Detour : std::uint8_t { none, through_f16, through_fma };

  std::uint8_t products = 0;
  std::uint8_t fraction_bits = 0;
  Detour detour = Detour::none;
};

// For factors of this many bits, on a GPU of this generation.
constexpr Summation summation_on(std::uint32_t sm, std::uint32_t factor_bits, std::uint32_t k, bool is_wmma) {
  if (sm < 75) return {4, 23};
  if (sm >= 80 && factor_bits == 16 && k == 4) return {.detour = Summation::Detour::through_fma};
  if (sm < 90)
    return {static_cast<std::uint8_t>(128 / factor_bits), static_cast<std::uint8_t>(factor_bits == 8 ? 13 : 24)};
  if (factor_bits == 8 && sm < 120) return {32, 25, Summation::Detour::through_f16};
  return {static_cast<std::uint8_t>(is_wmma && factor_bits == 32 ? 4 : 32), 25};
}

struct Product {
  std::uint8_t m = 0;
  std::uint8_t n = 0;  // a multiple of 8
  // Elements of type b1 are counted in words of 32 bits.
  std::uint8_t k = 0;
  // The number of elements stored in each row of A: k, or half of k if A is sparse.
  std::uint8_t stored = 0;
  isa::Type d = isa::Type::f32;
  isa::Type a = isa::Type::f16;
  isa::Type b = isa::Type::f16;
  isa::Type c = isa::Type::f32;
  Summation summation;
  Rounding rounding = Rounding::nearest_even;  // only for f64
  bool satfinite = false;
  bool exclusive_or = false;  // for b1: xor instead of and

  // With an f32 c, only the last result is rounded to an f16 d.
  bool sums_in_f16() const { return d == isa::Type::f16 && c == isa::Type::f16; }
};

// The elements' bits, row by row.
struct Matrices {
  const std::uint64_t* a = nullptr;
  // The column of each element of `a`.
  const std::uint8_t* columns = nullptr;
  const std::uint64_t* transposed_b = nullptr;
  // C, which becomes D.
  std::uint64_t* sums = nullptr;
};

// Sets each element of D to `step(sum so far, a, b)`, in the order of k.
template <class Step>
void fold(const Product& product, const Matrices& matrices, Step step) {
  for (std::uint32_t row = 0; row < product.m; ++row) {
    for (std::uint32_t column = 0; column < product.n; ++column) {
      std::uint64_t sum = matrices.sums[row * product.n + column];
      for (std::uint32_t i = row * product.stored; i < (row + 1) * product.stored; ++i) {
        sum = step(sum, matrices.a[i], matrices.transposed_b[column * product.k + matrices.columns[i]]);
      }
      matrices.sums[row * product.n + column] = sum;
    }
  }
}

inline void multiply_doubles(const Product& product, const Matrices& matrices) {
  fold(product, matrices, [&](std::uint64_t sum, std::uint64_t a, std::uint64_t b) {
    const auto x = floating::from_bits<double>(a);
    const auto y = floating::from_bits<double>(b);
    const auto z = floating::from_bits<double>(sum);
    return floating::bits(product.rounding == Rounding::nearest_even ? floating::fma(x, y, z)
                                                                     : directed::fma({product.rounding}, x, y, z));
  });
}

inline void multiply_bits(const Product& product, const Matrices& matrices) {
  fold(product, matrices, [&](std::uint64_t sum, std::uint64_t a, std::uint64_t b) {
    return sum + bitwise::popc(product.exclusive_or ? a ^ b : a & b);
  });
}

inline void multiply_integers(const Product& product, const Matrices& matrices) {
  // Sign-extends by flipping the sign bit and then subtracting it.
  const auto sign_bit = [](isa::Type type) -> std::uint64_t {
    return type == isa::Type::s8 ? 0x80 : type == isa::Type::s4 ? 0x8 : 0;
  };
  const std::uint64_t a_sign = sign_bit(product.a);
  const std::uint64_t b_sign = sign_bit(product.b);
  const std::uint32_t count = product.m * product.n;
  for (std::uint32_t i = 0; i < count; ++i) matrices.sums[i] = (matrices.sums[i] ^ 0x80000000) - 0x80000000;
  fold(product, matrices, [=](std::uint64_t sum, std::uint64_t a, std::uint64_t b) {
    return sum + ((a ^ a_sign) - a_sign) * ((b ^ b_sign) - b_sign);
  });
  if (!product.satfinite) return;
  for (std::uint32_t i = 0; i < count; ++i) {
    matrices.sums[i] = integer::saturated(static_cast<std::int64_t>(matrices.sums[i]));
  }
}

inline float value_of(isa::Type type, std::uint64_t element) {
  const auto bits = static_cast<std::uint32_t>(element);
  switch (type) {
    case isa::Type::f16: return widen(static_cast<Half>(bits));
    case isa::Type::bf16: return widen(static_cast<BFloat>(bits));
    case isa::Type::tf32: return floating::from_bits<float>(bits & 0xffffe000);
    case isa::Type::e5m2: return widen(static_cast<Half>(bits << 8));
    case isa::Type::e4m3:
      if ((bits & 0x7f) == 0x7f) return std::numeric_limits<float>::quiet_NaN();
      return widen(static_cast<Half>((bits & 0x80) << 8 | (bits & 0x7f) << 7)) * 0x1p8F;
    default: return floating::from_bits<float>(bits);
  }
}

// The exponent as encoded, so a subnormal has that of the smallest normal value. Zero gets one too low to matter.
inline std::int32_t exponent_of(float value, std::int32_t least_exponent) {
  const auto field = static_cast<std::int32_t>(floating::bits(value) >> 23 & 0xff);
  return value == 0 ? -400 : std::max(field - 127, least_exponent);
}

// An f64 holds every product and every sum exactly, and carries infinities and NaNs as a tensor core does.
struct Factors {
  std::array<double, max_elements> values;
  std::array<std::int32_t, max_elements> exponents;

  // `place(i)` gives the index at which element i is stored.
  void decode(isa::Type type, const std::uint64_t* bits, std::uint32_t count, auto place) {
    const std::int32_t least_exponent = format_of_type(type).least_exponent();
    for (std::uint32_t i = 0; i < count; ++i) {
      const float value = value_of(type, bits[i]);
      values[place(i)] = value;
      exponents[place(i)] = exponent_of(value, least_exponent);
    }
  }
};

inline double power_of_two(std::int32_t exponent) {
  return floating::from_bits<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

// Truncates toward zero, to at most this many fraction bits. An overflow still becomes infinite.
inline float cut_to_f32(double sum, std::uint32_t fraction_bits) {
  const auto nearest = static_cast<float>(sum);
  const bool overshot = std::abs(nearest) > std::abs(sum) && std::abs(sum) < 0x1p128;
  const std::uint32_t kept = ~0U << (23 - std::min(fraction_bits, 23U));
  return floating::from_bits<float>((floating::bits(nearest) - (overshot ? 1 : 0)) & kept);
}

inline float round_to_f16(double sum) {
  const auto nearest = static_cast<float>(sum);
  return widen(narrow<Half>(floating::to_odd(nearest, sum - nearest)));
}

// Eight neighbouring elements of a row of D, which the host computes side by side.
using Strip = std::array<float, 8>;

// Adds one step's products, those of A's elements from `first` to `last`, to the strip that starts at `column`.
inline void add_products(const Product& product, const Factors& a, const std::uint8_t* columns, const Factors& b,
                         std::uint32_t first, std::uint32_t last, std::uint32_t column, Strip& strip) {
  constexpr std::uint32_t width = std::tuple_size_v<Strip>;
  const std::int32_t least_exponent = (product.sums_in_f16() ? formats::f16 : formats::f32).least_exponent();
  constexpr std::int32_t least_alignment = -133;
  std::array<std::int32_t, width> top;
  for (std::uint32_t j = 0; j < width; ++j) top[j] = std::max(exponent_of(strip[j], least_exponent), least_alignment);
  for (std::uint32_t i = first; i < last; ++i) {
    const std::int32_t* exponents = &b.exponents[columns[i] * product.n + column];
#pragma GCC unroll 1
    for (std::uint32_t j = 0; j < width; ++j) top[j] = std::max(top[j], a.exponents[i] + exponents[j]);
  }

  std::array<double, width> scale;
  std::array<double, width> total;
  for (std::uint32_t j = 0; j < width; ++j) {
    scale[j] = power_of_two(product.summation.fraction_bits - top[j]);
    total[j] = std::trunc(strip[j] * scale[j]);
  }
  for (std::uint32_t i = first; i < last; ++i) {
    const double* values = &b.values[columns[i] * product.n + column];
#pragma GCC unroll 1
    for (std::uint32_t j = 0; j < width; ++j) total[j] += std::trunc(a.values[i] * values[j] * scale[j]);
  }

  for (std::uint32_t j = 0; j < width; ++j) total[j] /= scale[j];
  if (product.sums_in_f16()) {
    for (std::uint32_t j = 0; j < width; ++j) strip[j] = round_to_f16(total[j]);
  } else {
    for (std::uint32_t j = 0; j < width; ++j) strip[j] = cut_to_f32(total[j], product.summation.fraction_bits);
  }
}

inline std::uint32_t encode_sum(const Product& product, float sum) {
  const bool half = product.d == isa::Type::f16;
  const float largest = half ? 65504 : std::numeric_limits<float>::max();
  if (product.satfinite) sum = std::isnan(sum) ? 0 : std::clamp(sum, -largest, largest);
  sum += 0;  // a zero is always +0
  return half ? floating::bits(narrow<Half>(sum)) : floating::bits(floating::result<float>(sum));
}

inline void multiply_floats(const Product& product, const Matrices& matrices) {
  Factors a;
  Factors b;
  a.decode(product.a, matrices.a, product.m * product.stored, [](std::uint32_t i) { return i; });
  for (std::uint32_t column = 0; column < product.n; ++column) {
    b.decode(product.b, matrices.transposed_b + column * product.k, product.k,
             [&](std::uint32_t row) { return row * product.n + column; });
  }

  const std::uint32_t step = std::min(product.summation.products, product.stored);
  Strip strip;
  for (std::uint32_t row = 0; row < product.m; ++row) {
    for (std::uint32_t column = 0; column < product.n; column += strip.size()) {
      std::uint64_t* sums = matrices.sums + row * product.n + column;
      for (std::uint32_t j = 0; j < strip.size(); ++j) strip[j] = value_of(product.c, sums[j]);
      for (std::uint32_t first = row * product.stored; first < (row + 1) * product.stored; first += step) {
        add_products(product, a, matrices.columns, b, first, first + step, column, strip);
      }
      for (std::uint32_t j = 0; j < strip.size(); ++j) sums[j] = encode_sum(product, strip[j]);
    }
  }
}

// Adds c last, as a separate ordinary addition.
inline std::uint32_t plus_c(const Product& product, float sum, std::uint64_t c) {
  sum += value_of(product.c, c);
  return product.d == isa::Type::f16 ? floating::bits(narrow<Half>(sum)) : floating::bits(floating::result<float>(sum));
}

// Multiplies fp8 as f16, in two steps: first the lower halves of A's registers, and then the upper halves.
inline void multiply_through_f16(const Product& product, const Matrices& matrices) {
  const auto as_half = [](isa::Type type, std::uint64_t bits) {
    return floating::bits(narrow<Half>(value_of(type, bits)));
  };
  std::array<std::uint64_t, max_elements> a, b, sums{};
  std::array<std::uint8_t, max_elements> columns;
  const std::uint32_t step = product.stored / 2;
  for (std::uint32_t i = 0; i < product.m * product.stored; ++i) {
    const std::uint32_t in_row = i % product.stored;
    const std::uint32_t place = i - in_row + i / 2 % 2 * step + in_row / 4 * 2 + i % 2;
    a[place] = as_half(product.a, matrices.a[i]);
    columns[place] = matrices.columns[i];
  }
  for (std::uint32_t i = 0; i < product.n * product.k; ++i) b[i] = as_half(product.b, matrices.transposed_b[i]);

  Product halves = product;
  halves.a = halves.b = isa::Type::f16;
  halves.summation.products = static_cast<std::uint8_t>(step);
  multiply_floats(halves, {a.data(), columns.data(), b.data(), sums.data()});
  for (std::uint32_t i = 0; i < product.m * product.n; ++i) {
    matrices.sums[i] = plus_c(product, value_of(product.d, sums[i]), matrices.sums[i]);
  }
}

inline void multiply_through_fma(const Product& product, const Matrices& matrices) {
  // For an f16 result the chain starts with a multiplication, which is an addition to -0.
  std::array<std::uint64_t, max_elements> sums;
  sums.fill(floating::bits(product.d == isa::Type::f16 ? -0.0F : 0.0F));
  fold(product, {matrices.a, matrices.columns, matrices.transposed_b, sums.data()}, [&](auto sum, auto a, auto b) {
    return floating::bits(std::fma(value_of(product.a, a), value_of(product.b, b), value_of(isa::Type::f32, sum)));
  });
  for (std::uint32_t i = 0; i < product.m * product.n; ++i) {
    matrices.sums[i] = plus_c(product, value_of(isa::Type::f32, sums[i]), matrices.sums[i]);
  }
}

inline void multiply(const Product& product, const Matrices& matrices) {
  if (product.d == isa::Type::f64) return multiply_doubles(product, matrices);
  if (product.a == isa::Type::b1) return multiply_bits(product, matrices);
  if (product.d == isa::Type::s32) return multiply_integers(product, matrices);
  if (product.summation.detour == Summation::Detour::through_f16) return multiply_through_f16(product, matrices);
  if (product.summation.detour == Summation::Detour::through_fma) return multiply_through_fma(product, matrices);
  multiply_floats(product, matrices);
}

}  // namespace ptxemu::emulator::tensor_core
