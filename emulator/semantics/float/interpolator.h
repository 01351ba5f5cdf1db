// The quadratic interpolator of a GPU's special function unit, after Oberman and Siu, "A High-Performance
// Area-Efficient Multifunction Interpolator" (2005).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ptxemu::emulator::special {

// The unit's k * k / 2^19, for k below 2^17. It drops each partial product that is less than 1.
constexpr std::int32_t truncated_square(std::int32_t k) {
  std::int32_t sum = 0;
#pragma GCC unroll 7
  for (int bit = 10; bit < 17; ++bit) {
    const std::int32_t with_lower_bits = (k & ((1 << bit) - 1)) >> (18 - bit);
    sum += (with_lower_bits + (1 << (2 * bit - 19))) & -((k >> bit) & 1);
  }
  return sum;
}

struct Coefficients {
  std::int64_t constant = 0;
  std::int32_t linear = 0;
  std::int32_t quadratic = 0;
};

// A function's value is an integer of about 40 bits. It is computed exactly in a double, which every host vectorizes.
template <std::size_t Segments>
class Table {
 public:
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): this checks the number of segments
  explicit constexpr Table(const Coefficients (&segments)[Segments]) {
    for (std::size_t i = 0; i < Segments; ++i) {
      constant_[i] = static_cast<double>(segments[i].constant);
      linear_[i] = segments[i].linear;
      quadratic_[i] = segments[i].quadratic;
    }
  }

  // The bits of `position` above the lowest `OffsetBits` choose the segment.
  template <int OffsetBits = 17>
  double at(std::int32_t position) const {
    const std::int32_t segment = position >> OffsetBits;
    const std::int32_t offset = position & ((1 << OffsetBits) - 1);
    const double square = truncated_square(offset << (17 - OffsetBits));
    return constant_[segment] + static_cast<double>(linear_[segment]) * offset + quadratic_[segment] * square;
  }

 private:
  std::array<double, Segments> constant_{};
  std::array<std::int32_t, Segments> linear_{};
  std::array<std::int32_t, Segments> quadratic_{};
};

namespace tables {
extern const Table<128> rcp;
extern const Table<128> rsqrt;
extern const Table<128> sqrt;
extern const Table<64> ex2;
extern const Table<64> lg2;
extern const Table<64> sin;
extern const Table<51> tanh;
}  // namespace tables

}  // namespace ptxemu::emulator::special
