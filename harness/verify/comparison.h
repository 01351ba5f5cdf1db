// Running a workload on both sides of a contest, and reaching a verdict.
#pragma once

#include <cstdint>
#include <optional>

#include "harness/execution/buffer_files.h"
#include "harness/verify.h"
#include "harness/verify/contest.h"

namespace ptxemu::harness {

// What may excuse a difference, besides the original's dependence on garbage.
enum class Doubts : std::uint8_t {
  // For a user's launch: an element that depends on the order of warps or blocks.
  order,
  // For a made-up launch, which the kernel may not be written for: a race, or the order of atomics.
  misuse,
  // For a made-up launch of a rewrite that keeps the original's order, so that even a race has one outcome: nothing.
  none,
};

struct ComparisonOptions {
  // The original's, in each launch.
  std::optional<std::uint64_t> max_instructions;
  bool sanitize = false;
  Doubts doubts = Doubts::order;
  // They get the rewrite's buffers.
  const BufferFiles* files = nullptr;
};

// Throws isa::Error.
VerifyResult compare(const Workload& workload, const Contest& contest, const ComparisonOptions& options,
                     Warnings& warnings);

}  // namespace ptxemu::harness
