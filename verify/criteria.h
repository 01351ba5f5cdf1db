// What the user asks of a comparison: tolerances, promises about the inputs, and checks to leave out.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "memory/comparison.h"

namespace ptxemu::verify {

struct Tolerances {
  std::optional<memory::Tolerance> floats;
  // These replace that for all the elements of one buffer or variable, integers included.
  std::map<std::string, memory::Tolerance, std::less<>> named;
  // A tolerance is chosen for the user's data, and generated data may need more.
  struct Slack {
    // For f32 and f64, since the error of a sum grows with its length.
    std::uint64_t ulps = 0;
    // The data is not well scaled, so only gross errors count.
    bool is_gross = false;
  } slack;

  bool any() const { return floats || !named.empty(); }
  // Null unless the array is named. The pieces of generated memory around a pointer go by that pointer's name.
  const memory::Tolerance* named_for(std::string_view array) const;
};

enum class Promise : std::uint8_t { no_alias, aligned, small, finite, zeroed_outputs };

// The checks that judge a rewrite beyond its results. Our own allocation needs only `evidence`.
enum class Check : std::uint8_t { sanitizer, order, rounding, evidence, edges };

// As --assume and --skip spell them. Looking one up throws support::Error.
std::string_view name_of(Promise promise);
Promise promise_named(std::string_view name);
Check check_named(std::string_view name);

// The end of a message about a difference that the promise rules out.
std::string accepted_by(Promise promise);

struct Criteria {
  Tolerances tolerances;
  std::set<Promise> promises;
  std::set<Check> skipped;

  bool assumes(Promise promise) const { return promises.contains(promise); }
  bool runs(Check check) const { return !skipped.contains(check); }
};

}  // namespace ptxemu::verify
