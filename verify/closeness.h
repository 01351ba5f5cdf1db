// Which differing elements are close: within the user's tolerances, or no further apart than rounding makes them.
#pragma once

#include <cstdint>
#include <optional>

#include "verify/criteria.h"
#include "verify/stored_types.h"
#include "workload/differences.h"

namespace ptxemu::verify {

// A relative error that no order of rounding makes, unless a sum cancels.
inline constexpr double gross_error = 1.0 / 16;

// `stored` has observed the reference run.
void excuse_within(const Tolerances& tolerances, const StoredTypes& stored, workload::Differences& differences);

// Tells the elements of an array of floats that differ by a few units in the last place, either of their own values or
// of the array's usual ones, since a sum may cancel.
class RoundingTest {
 public:
  // The array must outlive this. `error` replaces those few units.
  explicit RoundingTest(const workload::Differences::Array& array, std::optional<double> error = {});

  bool operator()(std::uint64_t index) const;

 private:
  const workload::Differences::Array& array_;
  // Unset unless the elements are floats.
  std::optional<memory::Tolerance> tolerance_;
};

// Whether each array that differs holds the same elements in another order, or floats that differ only by rounding.
bool is_only_reordered(workload::Differences differences);

}  // namespace ptxemu::verify
