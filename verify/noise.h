// Removes the differences that the original's own freedom explains: it may read garbage, depend on an order, or have
// its products fused.
#pragma once

#include <cstdint>
#include <optional>

#include "verify/conditions.h"
#include "verify/sides.h"
#include "workload/differences.h"

namespace ptxemu::verify {

// What the original's own results may depend on, besides garbage. A difference that it explains is no mismatch.
enum class Nondeterminism : std::uint8_t {
  // For a user's launch: the order of warps, blocks or atomics.
  order,
  // For a user's launch with other data, which the kernel may not be written for: also a race.
  varied,
  // For a generated launch: also sums that cancel, so that their order changes them by any amount.
  misuse,
  // For a generated launch of a rewrite that keeps the original's order, so that even a race has one outcome.
  none,
};

inline bool allows_misuse(Nondeterminism nondeterminism) {
  return nondeterminism == Nondeterminism::varied || nondeterminism == Nondeterminism::misuse;
}

enum class Freedom : std::uint8_t { garbage, order, fusion, approximation };

// Which freedoms the reruns use.
struct Freedoms {
  Nondeterminism nondeterminism = Nondeterminism::order;
  bool fusion = false;
  // ptxas may fold an approximate instruction, or expand it in another way.
  bool approximation = false;
};

// These throw support::Error.

// Reruns the original, first under the conditions that gave `differences`, and removes what changes. Returns the
// freedom that explained the last of them, if none is left.
std::optional<Freedom> discard_noise(Sides& sides, const Conditions& conditions, Freedoms freedoms,
                                     workload::Differences& differences);
bool depends_on_garbage(Sides& sides);

}  // namespace ptxemu::verify
