#include "verify/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "support/progress.h"
#include "verify/conditions.h"
#include "verify/judge.h"
#include "verify/new_findings.h"
#include "verify/rounding.h"
#include "verify/sides.h"
#include "workload/differences.h"
#include "workload/footprint.h"

namespace ptxemu::verify {
namespace {

bool has_effect(const Run& original, const workload::Workload& workload, DeviceRunner& runner) {
  if (!original.execution().output().empty()) return true;
  const std::vector<workload::NamedArray> arrays = original.arrays();
  // Outputs mostly start as zeros, and then there is no need to make the inputs again.
  for (std::size_t i = 0; i < workload.buffers.size(); ++i) {
    const auto is_set = [](std::byte byte) { return byte != std::byte{0}; };
    const workload::Buffer& buffer = workload.buffers[i];
    if (!buffer.tensor_map && buffer.data.is_all_zeros() && std::ranges::any_of(arrays[i].contents.bytes, is_set))
      return true;
  }
  return !workload::Differences(runner.initial_arrays(), {}, arrays, {}).empty();
}

// Expectations are checked only under the conditions of `run`, since the result of atomics may hold for no others.
Verdict check_expectations(const WorkloadPair& workloads, const Sides& sides, const Judge& judge) {
  auto failure =
      workload::check_expectations(workloads.original.expectations, sides.as_written().arrays(), "in the original");
  for (const auto& [mode, run] : judge.first_runs()) {
    if (!failure) failure = workload::check_expectations(workloads.rewrite.expectations, run->arrays(), mode.when);
  }
  return failure ? Verdict(ExplainedFailure{*std::move(failure)}) : std::nullopt;
}

// A buffer that differs is named in preference to a finding, which then becomes the hint.
void add_findings(Verdict& verdict, Sides& sides, const Judge& judge, Nondeterminism nondeterminism) {
  Verdict found;
  for (const Judge::Rewrite& rewrite : judge.first_runs())
    keep_worse(found, judge_findings(sides, *rewrite.run, rewrite.mode, {}, nondeterminism));
  if (!found) return;
  if (!is_mismatch(verdict)) {
    keep_worse(verdict, std::move(found));
  } else if (verdict->failure.element) {
    const support::Diagnostic& cause = found->findings.front().diagnostic;
    verdict->failure.diagnostic.hint =
        fmt::format("only the rewrite has this, on line {}: {}", cause.where.line, cause.message);
  }
}

}  // namespace

Comparison compare(const WorkloadPair& workloads, const ModulePair& pair, const ComparisonOptions& options,
                   support::Warnings& warnings) {
  // A device for the original, one for each run mode of the rewrite, and those for reruns.
  workload::require_room_for(workloads.rewrite, pair.original.module, pair.modes().size() + (pair.is_ours() ? 2 : 4));
  support::Activity runs("verifying", "runs", 1 + pair.modes().size());
  DeviceRunner runner(workloads, pair, warnings, options.extra_memory);
  Tolerances tolerances = pair.criteria.tolerances;
  tolerances.slack = options.slack;
  Sides sides(runner, {pair.architecture, options.max_instructions, tolerances});
  Judge judge(sides, {.freedoms = {options.nondeterminism, pair.original_variants.fuses(), !pair.has_comparable_code()},
                      .rewrite_fuses = pair.rewrite_variants.fuses(),
                      .asks_ptxas = pair.compilations.can_settle_fusion(),
                      .is_compilation = pair.is_ours() && pair.rewrite.module.is_machine_code,
                      .known_findings = options.known_findings,
                      .explains = options.explains,
                      .runs = &runs});
  Comparison result;
  Watchers before{options.observers_before, workload::sanitizing_if(options.sanitize)};
  before.observers.push_back(&result.before.coverage);
  const Run& original = sides.run_reference(before);
  runs.advance();
  result.before.execution = original.execution();
  result.arrays = original.arrays().size();
  if (const auto& fault = original.execution().fault) {
    result.verdict = {.failure = {workload::Status::fault, *fault}, .findings = original.execution().findings};
    return result;
  }

  const bool looks_further = !pair.is_ours() && !options.results_only;
  const bool sanitizes = looks_further && pair.needs(Check::sanitizer);
  Watchers after{options.observers_after, before.sanitizing};
  after.observers.push_back(&result.after.coverage);
  if (sanitizes) after.sanitizing = {.faults = options.sanitize, .strong_accesses = true};
  const std::function<void()> sanitize_original = [&] { sides.sanitized_original(); };
  Verdict& verdict = result.verdict = judge.judge_first_run(after, sanitizes ? sanitize_original : nullptr);
  result.after.execution = judge.latest_rewrite().execution();
  if (sanitizes) result.before.execution.findings = sides.sanitized_original().findings;
  if (!is_mismatch(verdict)) keep_worse(verdict, check_expectations(workloads, sides, judge));

  if (looks_further) {
    const support::Activity rerunning("trying other orders");
    for (const Conditions& conditions :
         conditions_to_try(result.after.execution, result.after.coverage, pair.criteria)) {
      if (!is_mismatch(verdict) && !result.after.execution.fault) keep_worse(verdict, judge.judge_under(conditions));
    }
    if (sanitizes && !result.after.execution.fault) add_findings(verdict, sides, judge, options.nondeterminism);
    if (!verdict) verdict = judge_rounding(sides, pair, result.before.coverage, result.after.coverage);
  }
  result.has_effect = verdict || options.extra_memory || has_effect(original, workloads.original, runner);
  result.fusion = judge.fusion();
  if (options.files != nullptr) {
    // Scratch buffers are left out.
    const std::vector<workload::NamedArray> arrays = judge.latest_rewrite().arrays();
    options.files->save(judge.latest_rewrite().execution(), std::span(arrays).first(workloads.original.buffers.size()));
  }
  return result;
}

}  // namespace ptxemu::verify
