// Running one trial on both sides of a module pair.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/diagnostic.h"
#include "verify/coverage.h"
#include "verify/inputs/edges.h"
#include "verify/inputs/footprints.h"
#include "verify/inputs/trial.h"
#include "verify/module_pair.h"
#include "verify/verdict.h"

namespace ptxemu::verify {

struct TrialOutcome {
  // Why the trial is useless, such as a fault in the original.
  std::optional<support::Diagnostic> dropped;
  Verdict verdict;
  std::uint64_t work = 0;
  bool wrote_global_memory = false;
  // Whether the sanitizer finds nothing in the original. It is not known for our own allocation.
  bool is_sound = false;
  Fusion fusion = Fusion::none;
  Coverage before;
  Coverage after;
  Footprints footprints;  // the original's
  // For people, if there is a verdict.
  std::vector<std::string> arguments;

  bool passed() const { return !dropped && !verdict; }
  // Whether the verdict is against the rewrite.
  bool blames_rewrite() const { return is_mismatch(verdict) || (verdict && verdict->is_doubt); }
};

// The members throw support::Error.
class TrialRunner {
 public:
  // The arguments must outlive it. `most_work` limits each run of the original.
  TrialRunner(const ModulePair& pair, const TrialMaker& maker, std::uint64_t most_work)
      : pair_(pair), maker_(maker), most_work_(most_work) {}

  // A verdict that a given promise rules out is left out. With `explains`, one that another promise would names that.
  TrialOutcome run(const EdgeTrial& edge, bool explains) const;
  // Returns nothing if the original faults.
  std::optional<Footprints> explore(const Trial& trial) const;

 private:
  Trial fitted(Trial trial) const;
  // Runs the original alone, and returns whether it ends without a fault.
  bool observe(const Trial& trial, emulator::Observer& observer) const;
  TrialOutcome run_as_it_is(const Trial& trial, const EdgeTrial& edge, bool explains) const;

  const ModulePair& pair_;
  const TrialMaker& maker_;
  std::uint64_t most_work_;
};

}  // namespace ptxemu::verify
