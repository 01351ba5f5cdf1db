// Running one trial on both sides of a contest.
#pragma once

#include <cstdint>
#include <optional>

#include "harness/verify/contest.h"
#include "harness/verify/coverage.h"
#include "harness/verify/site.h"
#include "harness/verify/trials/trial.h"

namespace ptxemu::harness {

// An access by the rewrite to bytes that the original leaves alone.
struct StrayAccess {
  Step step;
  std::uint64_t address = 0;
  bool writes = false;
};

struct Attempt {
  // The original's, which makes the trial useless.
  std::optional<isa::Diagnostic> fault;
  std::uint64_t work = 0;
  bool wrote_global_memory = false;
  Coverage before;
  Coverage after;
  std::optional<StrayAccess> stray;
  // One that the rewrite has, where the sanitizer finds nothing in the original.
  std::optional<isa::Diagnostic> new_race;
  // Set unless the sides are the same bit for bit. It has buffers for all that either touched, for a closer look.
  std::optional<Workload> suspect;
};

// Throws isa::Error.
Attempt attempt(const Contest& contest, const TrialMaker& maker, const Trial& trial, std::uint64_t most_work,
                bool look_for_races);

}  // namespace ptxemu::harness
