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

// The sides share the program's memory, and a function has another address in machine code than in PTX.
bool may_use_function_pointers(const KernelVersions& kernel) {
  const isa::CallGraph& calls = kernel.module().calls();
  const std::vector<isa::FunctionId> reached = calls.reachable_from(kernel.id());
  return std::ranges::find_first_of(reached, calls.address_taken()) != reached.end();
}

}  // namespace

std::optional<Failure> verify_launch(MemorySnapshot& snapshot, const PendingLaunch& launch,
                                     const emulator::LaunchOptions& options, support::Warnings& warnings) {
  const bool by_ptxas = launch.kernel.module().context().settings.allocation.by_ptxas;
  if (launch.kernel.is_machine_code())
    return verify::inconclusive("it runs as machine code, so there is no PTX to compare it with", "").failure;
  if (by_ptxas && may_use_function_pointers(launch.kernel))
    return verify::inconclusive("it may use function pointers, which differ in ptxas's code", "").failure;
  SnapshotRunner runner(snapshot, launch);
  verify::Sides sides(runner, {.architecture = *options.architecture, .max_instructions = options.max_instructions});
  verify::Judge judge(sides,
                      {.asks_ptxas = by_ptxas && verify::lets_ptxas_fuse(launch.kernel.module().runnable().module),
                       .is_compilation = by_ptxas});
  if (const auto& fault = sides.run_reference({}).execution().fault) return Failure{Status::fault, *fault};
  try {
    std::optional<verify::ExplainedFailure> verdict = judge.judge_first_run({});
    if (judge.fusion() != verify::Fusion::none) warnings.push_back(verify::remark_on(judge.fusion()));
    return verdict ? std::optional(with_explanation(*std::move(verdict))) : std::nullopt;
  } catch (const support::Error& error) {
    // The original ran, so the program can go on.
    const bool is_wrong = error.diagnostic().kind == support::ErrorKind::internal;
    return Failure{is_wrong ? Status::mismatch : Status::inconclusive, error.diagnostic()};
  }
}

}  // namespace ptxemu::hosting
