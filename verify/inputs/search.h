// Trying launch after launch of one kernel, until the sides differ or no more code is reached, and then at the edges.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/instruction.h"
#include "isa/types.h"
#include "support/diagnostic.h"
#include "verify/coverage.h"
#include "verify/explanation.h"
#include "verify/inputs/pins.h"
#include "verify/inputs/trial_name.h"
#include "verify/module_pair.h"
#include "workload/outcome.h"

namespace ptxemu::verify {

struct SearchOptions {
  Pins pins;
  double min_coverage = 0.5;
  std::uint64_t seed = 0;
  // Run exactly this many trials of each kernel, however long they take.
  std::optional<std::uint32_t> trials;
  // Run only this trial.
  std::optional<TrialName> trial;
};

struct FailingTrial {
  std::string name;
  isa::Dim3 grid;
  isa::Dim3 block;
  std::vector<std::string> arguments;  // for people
  // A command that reruns the trial. A caller that has a command line fills it in.
  std::string replay;
};

struct KernelVerdict {
  std::string kernel;
  // A mismatch, or why it is inconclusive.
  std::optional<workload::Failure> failure;
  // The trial that the failure is from, if it is from one.
  std::optional<FailingTrial> failing_trial;
  std::optional<Explanation> explanation;
  // The rewrite lacks this kernel, so the verdict is inconclusive.
  bool lost = false;
  // What a tolerance may name.
  std::vector<std::string> buffers;
  // The coverage of the trials that were compared.
  CoverageReport before;
  CoverageReport after;

  // Each trial is counted as compared, dropped or unjudged.
  std::uint32_t trials = 0;
  std::uint32_t compared = 0;
  std::uint32_t dropped = 0;   // the original faulted, or did not end
  std::uint32_t unjudged = 0;  // the sides differed, but the original is not well defined there

  workload::Status status() const { return failure ? failure->status : workload::Status::ok; }
};

// `max_instructions` limits one trial. `rewritten` is the rewrite's kernel. Throws support::Error if either cannot be
// launched at all.
KernelVerdict search(const ModulePair& pair, isa::FunctionId kernel, isa::FunctionId rewritten,
                     const SearchOptions& options, std::optional<std::uint64_t> max_instructions,
                     support::Warnings& warnings);

}  // namespace ptxemu::verify
