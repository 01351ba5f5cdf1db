// Plain matrices, and how the manual lays them out in a warp's registers.
#pragma once

#include <bit>
#include <functional>

#include "tests/emulator/semantics/float_oracle.h"

namespace ptxemu::test {

using std::uint32_t, std::uint64_t;
using Words = std::vector<uint32_t>;
using Matrix = std::vector<std::vector<double>>;

struct Element {
  std::string name;
  int bits = 0;

  bool is_unsigned() const { return name[0] == 'u' || name == "b1"; }

  // The bits of x, which the type must represent exactly.
  uint64_t encode(double x) const {
    if (name == "f64") return std::bit_cast<uint64_t>(x);
    if (name == "f32" || name == "tf32") return std::bit_cast<uint32_t>(static_cast<float>(x));
    for (const FloatType& type : {f16, bf16, e4m3, e5m2}) {
      if (name != type.name) continue;
      const int exponent = std::max(x == 0 ? -999 : std::ilogb(x), 1 - type.bias());
      const auto significand = static_cast<uint64_t>(std::ldexp(std::abs(x), type.fraction_bits - exponent));
      return (x < 0 ? 1U << (bits - 1) : 0) +
             (static_cast<uint64_t>(exponent + type.bias() - 1) << type.fraction_bits) + significand;
    }
    return static_cast<uint64_t>(static_cast<std::int64_t>(x)) & ones(bits);
  }

  // Sets element `index` of an array of these.
  void put(Words& words, std::size_t index, double x) const {
    const uint64_t pattern = encode(x);
    words.at(index * bits / 32) |= static_cast<uint32_t>(pattern << index * bits % 32);
    if (bits == 64) words.at(2 * index + 1) = pattern >> 32;
  }
};

inline Element element(const std::string& name) {
  return {name, name[0] == 'e' ? 8 : std::stoi(name.substr(name.find_first_of("123468")))};
}

// Small whole numbers, so that every order of summation gives the same.
inline Matrix random_matrix(std::mt19937& random, int rows, int columns, const Element& type) {
  Matrix matrix(rows, std::vector<double>(columns));
  for (auto& row : matrix) {
    for (double& x : row) {
      x = type.is_unsigned() ? static_cast<double>(random() & ones(type.bits)) : static_cast<int>(random() % 9) - 4;
    }
  }
  return matrix;
}

inline Matrix multiplied(const Matrix& a, const Matrix& b, Matrix c, bool exclusive_or = false) {
  for (std::size_t i = 0; i < c.size(); ++i) {
    for (std::size_t j = 0; j < c[i].size(); ++j) {
      for (std::size_t k = 0; k < b.size(); ++k)
        c[i][j] += exclusive_or ? std::abs(a[i][k] - b[k][j]) : a[i][k] * b[k][j];
    }
  }
  return c;
}

// Declares registers such as a0 and a1, and gives "{a0, a1}".
inline std::string declare(std::string& body, char name, int count, int bits) {
  body += fmt::format(".reg .b{} {}<{}>;\n", bits, name, count);
  std::string list;
  for (int i = 0; i < count; ++i) list += fmt::format("{}{}{}", i == 0 ? "{" : ", ", name, i);
  return list + "}";
}

// The words that each lane has of one operand.
struct Fragment {
  int register_bits = 32;
  std::vector<Words> lanes;

  bool operator==(const Fragment&) const = default;
};

// `value(lane, i)` is element i of that lane.
inline Fragment fragment(const Element& type, int count, const std::function<double(int, int)>& value) {
  Fragment result{std::max(type.bits, 32), std::vector<Words>(32, Words(count * type.bits / 32))};
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < count; ++i) type.put(result.lanes[lane], i, value(lane, i));
  }
  return result;
}

inline int rows_of(const Matrix& matrix) { return static_cast<int>(matrix.size()); }
inline int per_lane(const Matrix& matrix) { return rows_of(matrix) * static_cast<int>(matrix[0].size()) / 32; }

// The manual's formulas, where lane / 4 is groupID and lane % 4 is threadID_in_group.
inline Fragment as_a(const Element& type, const Matrix& a) {
  const int per = std::max(32 / type.bits, 1);
  return fragment(type, per_lane(a), [&](int lane, int i) {
    return a[lane / 4 + (i / per % 2 == 1 ? 8 : 0)][lane % 4 * per + i % per + i / (2 * per) * 4 * per];
  });
}

inline Fragment as_b(const Element& type, const Matrix& b) {
  const int per = std::max(32 / type.bits, 1);
  return fragment(type, per_lane(b),
                  [&](int lane, int i) { return b[lane % 4 * per + i % per + i / per * 4 * per][lane / 4]; });
}

inline Fragment as_c(const Element& type, const Matrix& c) {
  return fragment(type, per_lane(c),
                  [&](int lane, int i) { return c[lane / 4 + (i < 2 ? 0 : 8)][lane % 4 * 2 + i % 2]; });
}

struct Form {
  int m = 0;
  int k = 0;
  std::string sum, a, b, suffix;
  int n = 8;

  std::string shape() const { return fmt::format("m{}n{}k{}", m, n, k); }
  std::string mma(std::string_view variant = "") const {
    return fmt::format("mma{}.sync.aligned.{}.row.col.{}.{}.{}.{}{}", variant, shape(), sum, a, b, sum, suffix);
  }
};

// A random choice of the columns that a sparse A stores.
struct Sparsity {
  Matrix dense;
  // Lanes that the selector does not name hold all ones.
  Fragment metadata{32, std::vector<Words>(32, {~0U})};
};

inline Sparsity spread(std::mt19937& random, const Matrix& stored, const Form& form, int selector) {
  const int bits = element(form.a).bits;
  const int width = bits == 32 ? 2 : bits == 4 ? 8 : 4;  // of a chunk
  const int chunks = form.k / width;
  Sparsity result{Matrix(16, std::vector<double>(form.k))};
  for (int row = 0; row < 16; ++row) {
    for (int chunk = 0; chunk < chunks; ++chunk) {
      const std::array<uint32_t, 6> meaningful = {0b0100, 0b1110, 0b1000, 0b1001, 0b1100, 0b1101};
      const uint32_t indices = meaningful[random() % (bits == 32 ? 2 : 6)];
      const double* from = &stored[row][chunk * width / 2];
      double* to = &result.dense[row][chunk * width];
      if (bits == 32) to[indices == 0b0100 ? 0 : 1] = *from;
      std::copy_n(from, width / 4, to + (indices & 3) * (width / 4));
      std::copy_n(from + width / 4, width / 4, to + (indices >> 2) * (width / 4));

      const int thread = bits >= 16 ? chunk / 4 : chunk / 8 * 2 + row / 8;
      const int shift = bits >= 16 ? chunk % 4 * 4 + row / 8 * 16 : chunk % 8 * 4;
      result.metadata.lanes[row % 8 * 4 + selector * (chunks / 4) + thread][0] ^= (indices ^ 15) << shift;
    }
  }
  return result;
}

}  // namespace ptxemu::test
