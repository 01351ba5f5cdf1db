#include "hosting/verification.h"

#include <string>
#include <utility>

#include "emulator/machine/launch.h"
#include "hosting/memory_snapshot.h"
#include "support/diagnostic.h"
#include "verify/judge.h"

namespace ptxemu::hosting {

namespace {

using workload::Failure;
using workload::Status;

// A finding is one diagnostic, so its hint has the explanation.
Failure with_explanation(verify::ExplainedFailure verdict) {
  const std::string explanation = verdict.explanation ? describe(*verdict.explanation) : "";
  if (explanation.empty()) return std::move(verdict.failure);
  std::string& hint = verdict.failure.diagnostic.hint;
  hint += (hint.empty() ? "where the sides part:\n" : "\n") + explanation;
  hint.pop_back();
  return std::move(verdict.failure);
}

}  // namespace

std::optional<Failure> verify_launch(MemorySnapshot& snapshot, const PendingLaunch& launch,
                                     const emulator::LaunchOptions& options) {
  SnapshotRunner runner(snapshot, launch);
  verify::Sides sides(runner, {.architecture = *options.architecture, .max_instructions = options.max_instructions});
  verify::Judge judge(sides, {});
  if (const auto& fault = sides.run_reference({}).execution().fault) return Failure{Status::fault, *fault};
  try {
    std::optional<verify::ExplainedFailure> verdict = judge.judge_first_run({});
    return verdict ? std::optional(with_explanation(*std::move(verdict))) : std::nullopt;
  } catch (const support::Error& error) {
    // The original ran, so the program can go on.
    const bool is_wrong = error.diagnostic().kind == support::ErrorKind::internal;
    return Failure{is_wrong ? Status::mismatch : Status::inconclusive, error.diagnostic()};
  }
}

}  // namespace ptxemu::hosting
