// ptxemu run
#include "jobs/run.h"
#include "cli/command.h"
#include "cli/common_flags.h"
#include "cli/execution_text.h"
#include "cli/on_gpu.h"
#include "cli/report.h"
#include "cli/stepping.h"
#include "jobs/step.h"
#include "support/diagnostic.h"
#include "workload/run_options.h"
#include "workload/workload.h"

namespace ptxemu::cli {
namespace {

Report execute(const Arguments& arguments, support::Warnings& warnings) {
  const workload::RunOptions options = run_options_from(arguments);
  if ((arguments.has("allocator") || arguments.has("spill-to")) && !options.allocation.is_asked_for()) {
    warnings.push_back(
        {.kind = support::ErrorKind::usage, .message = "without --maxreg, 'run' allocates no registers"});
  }
  const verify::Tolerances tolerances = tolerances_from(arguments);
  if (tolerances.any() && !arguments.has("on-gpu")) bad_usage("--rtol and --atol go with --on-gpu");
  if (const auto step_options = step_options_from(arguments)) {
    if (arguments.has("on-gpu")) bad_usage("--step and --on-gpu cannot go together");
    jobs::StepResult result = jobs::step(workload_from(arguments), *step_options, options, warnings);
    return {.text = describe_steps(result) + describe_run(result.run),
            .failure = result.run.failure,
            .result = std::move(result)};
  }
  const workload::Workload workload = workload_from(arguments);
  jobs::RunResult result = jobs::run(workload, options, warnings);
  Report report{.text = describe_run(result), .failure = result.failure, .result = std::move(result)};
  if (arguments.has("on-gpu")) add_gpu_verdict(report, workload, {.run = options, .tolerances = tolerances});
  return report;
}

FlagGroup gpu_flags() {
  return {.heading = "On a GPU", .flags = {on_gpu_flag(), tolerance_flags()[0], tolerance_flags()[1]}};
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "run kernels, check what is expected, and count memory traffic",
          .usage = "INPUT [flags]",
          .description =
              "Runs the kernels, checks the launch file's \"expect\", and prints what ran and its memory traffic.\n"
              "INPUT is a launch file (.json), or a .ptx file with the launch given as flags.",
          .examples = {"examples/saxpy/launch.json", "examples/saxpy/launch.json --step 0:5",
                       "examples/saxpy/saxpy.ptx --grid 4 --block 256 --save out \\\n"
                       "      --arg 1024 --arg 2.0 --arg 'x=f32[1024]:iota' --arg 'y=f32[1024]:random'"},
          .groups = with_running_flags({step_flags(), gpu_flags()}),
          .execute = execute};
}

}  // namespace ptxemu::cli
