#include "verify/closeness.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "memory/comparison.h"
#include "memory/element.h"

namespace ptxemu::verify {
namespace {

using isa::Type;
using Array = workload::Differences::Array;

bool is_float(Type type) { return isa::kind_of(type) == isa::TypeKind::floating; }

// An array's two values of this type at an offset in bytes.
struct Values {
  Values(const Array& array, Type read_as, std::uint64_t offset)
      : type(read_as),
        want(memory::ArrayView{type, array.reference.contents.bytes.subspan(offset)}[0]),
        got(memory::ArrayView{type, array.other.subspan(offset)}[0]) {}

  bool are_within(memory::Tolerance tolerance) const { return memory::is_close(type, got, want, tolerance); }
  bool overflows() const {
    return std::isfinite(memory::decode(type, want)) && !std::isfinite(memory::decode(type, got));
  }
  // As a float, a small negative integer is one too.
  bool is_nan() const { return std::isnan(memory::decode(type, want)); }
  // As floats, small integers are subnormal, and any absolute tolerance would hide them.
  bool look_like_integers() const { return std::max(want, got) >> (memory::precision_of(type) - 1) == 0; }

  Type type;
  std::uint64_t want;
  std::uint64_t got;
};

// The median magnitude of a sample of the elements that differ.
double usual_magnitude(const Array& array) {
  constexpr std::size_t sample_size = 1001;
  std::vector<double> magnitudes;
  for (std::size_t at = array.differing.find_first(); at < array.differing.size() && magnitudes.size() < sample_size;
       at = array.differing.find_next(at)) {
    const auto value = static_cast<double>(memory::decode(array.reference.contents.type, array.reference.contents[at]));
    if (std::isfinite(value)) magnitudes.push_back(std::abs(value));
  }
  if (magnitudes.empty()) return 0;
  const auto middle = magnitudes.begin() + std::ssize(magnitudes) / 2;
  std::ranges::nth_element(magnitudes, middle);
  return *middle;
}

class ToleranceTest {
 public:
  ToleranceTest(const Array& array, const Tolerances& tolerances, const StoredTypes& stored)
      : array_(array),
        stored_(stored),
        named_(tolerances.named_for(array.reference.name)),
        tolerance_(named_ != nullptr ? *named_ : tolerances.floats),
        slack_(tolerances.slack) {
    const std::uint64_t size = array.other.size();
    for (std::uint64_t offset = 0; offset < size && !usual_float_ && !is_float(declared()); offset += 2)
      usual_float_ = float_at(offset);
    if (slack_.is_gross && tolerance_) widen();
  }

  bool operator()(std::uint64_t index) const {
    if (!tolerance_) return false;
    const std::uint64_t size = isa::bytes_of(declared());
    for (std::uint64_t byte = index * size; byte < (index + 1) * size; ++byte) {
      if (array_.other[byte] != array_.reference.contents.bytes[byte] && !excuses(byte)) return false;
    }
    return true;
  }

 private:
  Type declared() const { return array_.reference.contents.type; }
  StoredTypes::Tag tag_at(std::uint64_t offset) const { return stored_.at(array_.reference.address + offset); }

  std::optional<Values> values_around(std::uint64_t offset, Type type) const {
    const std::uint64_t size = isa::bytes_of(type);
    const std::uint64_t past_start = type == declared() ? offset % size : (array_.reference.address + offset) % size;
    if (past_start > offset || offset - past_start + size > array_.other.size()) return std::nullopt;
    return Values(array_, type, offset - past_start);
  }

  StoredTypes::Tag float_at(std::uint64_t offset) const {
    const StoredTypes::Tag tag = tag_at(offset);
    return tag && is_float(*tag) ? tag : std::nullopt;
  }

  void widen() {
    constexpr double factor = 1000;
    double largest = 0;
    for (std::uint64_t offset = 0; offset < array_.other.size(); offset += 2) {
      const auto values = float_at(offset) ? values_around(offset, *float_at(offset)) : std::nullopt;
      const double magnitude = values ? std::abs(static_cast<double>(memory::decode(values->type, values->want))) : 0;
      if (std::isfinite(magnitude)) largest = std::max(largest, magnitude);
      original_overflows_ |= !std::isfinite(magnitude);
    }
    const double relative = std::max(gross_error, factor * tolerance_->relative);
    tolerance_ = {.relative = relative,
                  .absolute = std::max(factor * tolerance_->absolute,
                                       relative * std::min(largest, std::max(1.0, usual_magnitude(array_))))};
  }

  bool are_close(const Values& values) const {
    if (original_overflows_) return !values.overflows();
    const auto ulps =
        isa::bits_of(values.type) >= 32 ? memory::ulps_between(values.type, values.got, values.want) : std::nullopt;
    return values.are_within(*tolerance_) || (ulps && *ulps < slack_.ulps);
  }

  bool excuses(std::uint64_t offset) const {
    if (const auto type = float_at(offset)) {
      const auto values = values_around(offset, *type);
      return values && are_close(*values);
    }
    const Values element = *values_around(offset, declared());
    if (is_float(declared()))
      return element.are_within(*tolerance_) && !(tag_at(offset) && (element.look_like_integers() || element.is_nan()));
    if (named_ != nullptr) return element.are_within(*tolerance_);
    // A zero has no type of its own.
    const auto values = usual_float_ && !tag_at(offset) ? values_around(offset, *usual_float_) : std::nullopt;
    return values && values->want == 0 && !values->look_like_integers() && values->are_within(*tolerance_);
  }

  const Array& array_;
  const StoredTypes& stored_;
  const memory::Tolerance* named_;
  std::optional<memory::Tolerance> tolerance_;
  Tolerances::Slack slack_;
  // Then its finite results may be wrong too.
  bool original_overflows_ = false;
  // The first float that is stored in an array that is not declared as floats.
  StoredTypes::Tag usual_float_;
};

}  // namespace

void excuse_within(const Tolerances& tolerances, const StoredTypes& stored, workload::Differences& differences) {
  differences.excuse([&](std::size_t, const Array& array) { return ToleranceTest(array, tolerances, stored); });
}

bool is_only_reordered(workload::Differences differences) {
  differences.excuse([](std::size_t, const Array& array) {
    const memory::ArrayView other{array.reference.contents.type, array.other};
    std::vector<std::uint64_t> ours;
    std::vector<std::uint64_t> theirs;
    for (std::size_t at = array.differing.find_first(); at < array.differing.size();
         at = array.differing.find_next(at)) {
      ours.push_back(array.reference.contents[at]);
      theirs.push_back(other[at]);
    }
    std::ranges::sort(ours);
    std::ranges::sort(theirs);
    return [is_permuted = ours == theirs, is_rounding = RoundingTest(array)](std::uint64_t index) {
      return is_permuted || is_rounding(index);
    };
  });
  return differences.empty();
}

RoundingTest::RoundingTest(const Array& array, std::optional<double> error) : array_(array) {
  const Type type = array.reference.contents.type;
  if (!is_float(type)) return;
  // Halves are mostly rounded once, from a wider sum.
  if (!error) error = std::ldexp(isa::bits_of(type) == 16 ? 4 : 256, -memory::precision_of(type));
  tolerance_ = {.relative = *error, .absolute = *error * usual_magnitude(array)};
}

bool RoundingTest::operator()(std::uint64_t index) const {
  const Type type = array_.reference.contents.type;
  return tolerance_ && Values(array_, type, index * isa::bytes_of(type)).are_within(*tolerance_);
}

}  // namespace ptxemu::verify
