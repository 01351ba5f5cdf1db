// Where a mismatch comes from. It is found by running both sides again, so a comparison that holds pays nothing for it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "verify/departure.h"
#include "verify/locations.h"
#include "workload/differences.h"

namespace ptxemu::verify {

struct Store {
  ThreadName thread;
  QuotedInstruction site;
};

struct Explanation {
  // Whether an element differs. If so, these are the last stores to it, where there are any.
  bool has_element = false;
  std::optional<Store> original_store;
  std::optional<Store> rewrite_store;
  // If the rewrite is an allocation of the original.
  std::optional<Departure> departure;
};

// Without an element, the rewrite has faulted or printed something else.
Explanation explain(const Rerun& original, const Rerun& rewrite,
                    const std::optional<workload::Differences::Element>& element);

// Whole lines; none if it has nothing to say.
std::string describe(const Explanation& explanation);

}  // namespace ptxemu::verify
