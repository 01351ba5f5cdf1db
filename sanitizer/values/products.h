// Taint through matrix products. An element of the result depends on a row of A, a column of B and an element of C.
// This precision is needed because a partial tile leaves some of those unwritten, and does not store the affected
// results.
#pragma once

#include <span>

#include "sanitizer/values/collectives.h"

namespace ptxemu::sanitizer {

// For mma and wmma.mma.
void multiply(const CollectiveLanes& group);
// For the operands that a wgmma has in registers.
void accumulate(const CollectiveLanes& group);
// Adds the taint of a warp's rows of A, or of the columns of B, to a wgmma's accumulators.
void taint_accumulators(const WarpValues& values, bool by_rows, std::span<const Taint> lines);

}  // namespace ptxemu::sanitizer
