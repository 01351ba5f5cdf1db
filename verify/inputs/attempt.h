// Running one trial on both sides of a contest.
#pragma once

#include <cstdint>
#include <optional>

#include "verify/coverage.h"
#include "verify/inputs/trial.h"
#include "verify/locations.h"
#include "verify/module_pair.h"

namespace ptxemu::verify {

// An access by the rewrite to bytes that the original leaves alone.
struct StrayAccess {
  InstructionRef step;
  std::uint64_t address = 0;
  bool writes = false;
};

struct Attempt {
  // The original's, which makes the trial useless.
  std::optional<support::Diagnostic> fault;
  std::uint64_t work = 0;
  bool wrote_global_memory = false;
  Coverage before;
  Coverage after;
  std::optional<StrayAccess> stray;
  // One that the rewrite has, where the sanitizer finds nothing in the original.
  std::optional<support::Diagnostic> new_race;
  // Set unless the sides are the same bit for bit. It has buffers for all that either touched, for a closer look.
  std::optional<workload::Workload> suspect;
};

// Throws support::Error.
Attempt attempt(const ModulePair& pair, const TrialMaker& maker, const Trial& trial, std::uint64_t most_work,
                bool look_for_races);

}  // namespace ptxemu::verify
