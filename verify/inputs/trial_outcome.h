// Running one trial on both sides of a module pair.
#pragma once

#include <cstdint>
#include <optional>

#include "support/diagnostic.h"
#include "verify/coverage.h"
#include "verify/inputs/trial.h"
#include "verify/locations.h"
#include "verify/module_pair.h"
#include "workload/workload.h"

namespace ptxemu::verify {

// An access by the rewrite to bytes that the original leaves alone.
struct StrayAccess {
  InstructionRef ref;
  std::uint64_t address = 0;
  bool writes = false;
};

struct TrialOutcome {
  // A fault in the original, which makes the trial useless.
  std::optional<support::Diagnostic> fault;
  std::uint64_t work = 0;
  bool wrote_global_memory = false;
  Coverage before;
  Coverage after;
  std::optional<StrayAccess> stray;
  // A race in the rewrite, where the sanitizer finds nothing in the original.
  std::optional<support::Diagnostic> new_race;
  // Set unless the sides agree bit for bit. This workload has buffers for all the memory that either side touched, so
  // that the judge can rerun it.
  std::optional<workload::Workload> suspect;
};

// Throws support::Error.
TrialOutcome run_trial(const ModulePair& pair, const TrialMaker& maker, const Trial& trial, std::uint64_t most_work,
                       bool look_for_races);

}  // namespace ptxemu::verify
