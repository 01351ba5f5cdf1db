#include "verify/comparison.h"

#include <span>
#include <utility>
#include <vector>

#include "emulator/machine/launch.h"
#include "isa/instruction.h"
#include "isa/runnable_module.h"
#include "support/diagnostic.h"
#include "support/progress.h"
#include "verify/device_runner.h"
#include "verify/runner.h"
#include "workload/device.h"
#include "workload/footprint.h"
#include "workload/outcome.h"
#include "workload/workload.h"

namespace ptxemu::verify {

namespace {

using emulator::Schedule;

VerifiedSide report_side(const Run& run, const Coverage& coverage) {
  const isa::RunnableModule& runnable = run.runnable();
  VerifiedSide side{.execution = run.execution()};
  std::vector<isa::FunctionId> kernels;
  for (const workload::LaunchReport& launch : side.execution.launches) {
    if (side.registers.contains(launch.kernel)) continue;
    kernels.push_back(*runnable.module.find_function(launch.kernel));
    side.registers[launch.kernel] = workload::register_use(runnable.module, kernels.back());
  }
  side.coverage = coverage.report(runnable, kernels);
  return side;
}

VerifyResult compare_under(Schedule schedule, Runner& runner, const workload::Workload& workload,
                           const ModulePair& pair, const ComparisonOptions& options, support::Activity& runs) {
  // Coverage is measured only under the in-step schedule, since an observer costs time. Expectations are checked only
  // there too, as in `run`, since the expected result of atomics may hold for no other order.
  const bool in_step = schedule == Schedule::in_step;
  Judge judge(runner,
              {.architecture = pair.architecture,
               .schedule = schedule,
               .max_instructions = options.max_instructions,
               .sanitize = options.sanitize,
               .tolerance = pair.tolerance,
               .nondeterminism = options.nondeterminism,
               .expectations = std::span(workload.expectations).first(in_step ? workload.expectations.size() : 0),
               .runs = &runs});
  Coverage before;
  const Run& original = judge.run_original(in_step ? &before : nullptr);
  VerifyResult result{.before = report_side(original, before),
                      .buffers = workload.buffers.size(),
                      .variables = original.arrays().size() - workload.buffers.size(),
                      .expectations = workload.expectations.size()};
  if (const auto& fault = original.execution().fault) {
    result.failure = workload::Failure{workload::Status::fault, *fault};
    return result;
  }

  Coverage after;
  if (std::optional<ExplainedFailure> verdict = judge.judge_rewrite(in_step ? &after : nullptr)) {
    result.failure = std::move(verdict->failure);
    result.explanation = std::move(verdict->explanation);
  }
  result.after = report_side(judge.rewrite(), after);
  if (options.files != nullptr && (in_step || result.failure))
    options.files->save(judge.rewrite().execution(), judge.rewrite().arrays());
  return result;
}

}  // namespace

VerifyResult compare(const workload::Workload& workload, const ModulePair& pair, const ComparisonOptions& options,
                     support::Warnings& warnings) {
  // One device for the original, one for each run mode of the rewrite, and one for a rerun.
  workload::require_room_for(workload, pair.original.module, pair.modes().size() + 2);
  support::Activity runs("verifying", "runs", pair.schedules().size() * (1 + pair.modes().size()));
  DeviceRunner runner(workload, pair, warnings);
  VerifyResult result = compare_under(Schedule::in_step, runner, workload, pair, options, runs);
  for (const Schedule schedule : pair.schedules()) {
    if (schedule == Schedule::in_step) continue;
    if (result.failure && result.failure->status != workload::Status::inconclusive) break;
    VerifyResult apart = compare_under(schedule, runner, workload, pair, options, runs);
    if (!apart.failure) continue;
    apart.failure->diagnostic.message += ", when a block's warps run one at a time";
    apart.before.coverage = result.before.coverage;
    apart.after.coverage = result.after.coverage;
    result = std::move(apart);
  }
  return result;
}

}  // namespace ptxemu::verify
