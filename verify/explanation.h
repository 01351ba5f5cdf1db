// Where a mismatch comes from. Explaining reruns both sides, so it costs nothing unless they differ.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "verify/departure.h"
#include "verify/locations.h"
#include "workload/differences.h"

namespace ptxemu::verify {

struct LastStore {
  ThreadName thread;
  QuotedInstruction quoted;
};

struct Explanation {
  // Whether an element differs. If so, these are the last stores to it, where there are any.
  bool has_element = false;
  std::optional<LastStore> original_store;
  std::optional<LastStore> rewrite_store;
  // Set only if the rewrite is an allocation of the original.
  std::optional<Departure> departure;
};

// `element` is empty if the rewrite faulted, or differs only in what it printed.
Explanation explain(const Rerun& original, const Rerun& rewrite,
                    const std::optional<workload::Differences::Element>& element);

// Returns whole lines, or an empty string if there is nothing to say.
std::string describe(const Explanation& explanation);

}  // namespace ptxemu::verify
