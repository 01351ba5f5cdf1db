// ptxemu profile
#include "jobs/profile.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/common_flags.h"
#include "cli/execution_text.h"
#include "cli/profile_text.h"
#include "cli/report.h"
#include "cli/terminal/text.h"
#include "support/diagnostic.h"
#include "workload/device.h"

namespace ptxemu::cli {
namespace {

Report execute(const Arguments& arguments, support::Warnings& warnings) {
  const std::vector<std::string> outputs = arguments.values("output");
  const jobs::ProfileOptions options{.run = run_options_from(arguments),
                                     .filter = filter_from(arguments),
                                     .with_sweep = !arguments.has("no-sweep"),
                                     .outputs = {outputs.begin(), outputs.end()}};
  jobs::ProfileResult result = jobs::profile(workload_from(arguments), options, warnings);

  const workload::Execution& execution = result.run.execution;
  std::string text = output_of(execution);
  // The counts of a run that was cut short would mislead.
  if (!execution.fault) text += describe_profile(result.profile);
  for (const std::string& output : outputs) {
    text += fmt::format("wrote {}{}\n", output, execution.fault ? ", with what ran before the fault" : "");
  }
  if (!result.run.failure) {
    text += fmt::format("ok: {} ran{}\n", counted(execution.launches.size(), "launch", "launches"),
                        describe_expectations(result.run.expectations));
  }
  return {.text = std::move(text), .failure = result.run.failure, .result = std::move(result)};
}

std::vector<FlagGroup> flags() {
  FlagGroup filters = filter_flags();
  // A profile has no line filter, since a value's live range spans many lines.
  std::erase_if(filters.flags, [](const Flag& flag) { return flag.name == "only-lines"; });
  return with_running_flags(
      {{.heading = "Profiling",
        .flags = {{"output", "FILE", "a page (.html), the table by line (.csv) or all (.json); repeatable", true, 'o'},
                  {"no-sweep", "", "do not run at other caps for the page's chart of occupancy and spills"}}},
       filters});
}

}  // namespace

Command profile_command() {
  return {
      .name = "profile",
      .summary = "measure the use of the register file, in all and by line",
      .usage = "INPUT [-o FILE.html] [flags]",
      .description =
          "Allocates the module unless it is allocated already, runs it, and measures register reads and writes,\n"
          "bank conflicts, the lives of values, a register-file cache, compressibility and local traffic. There is\n"
          "no timing. Without --maxreg, a kernel may use the most that its block size allows.\n"
          "INPUT is a launch file (.json), or a .ptx file with the launch given as flags.",
      .examples = {"examples/blur/launch.json --maxreg 40 -o blur.html",
                   "examples/blur/launch.json --arch sm_70 -o lines.csv"},
      .groups = flags(),
      .execute = execute};
}

}  // namespace ptxemu::cli
