// ptxemu trace
#include "harness/trace.h"

#include <fmt/core.h>

#include "cli/common_flags.h"
#include "cli/execution_text.h"
#include "cli/text.h"

namespace ptxemu::cli {
namespace {

Report execute(const Arguments& arguments, harness::Warnings& warnings) {
  const auto output = arguments.value("output");
  if (!output) bad_usage("the trace needs a file to go to", "give -o FILE.csv");
  const harness::RunOptions options = run_options_from(arguments);
  harness::TraceResult result = harness::trace(workload_from(arguments), *output, options, warnings);
  std::string text = describe_run(result.run);
  if (!result.run.execution.fault) text += fmt::format("wrote {} to {}\n", counted(result.rows, "row"), *output);
  return {.text = std::move(text), .failure = result.run.failure, .result = std::move(result)};
}

}  // namespace

Command trace_command() {
  return {
      .name = "trace",
      .summary = "write each access to the physical register file",
      .usage = "INPUT -o FILE.csv [flags]",
      .description =
          "Allocates the module unless it is allocated already, runs it, and writes a row for each 32-bit register\n"
          "that a warp reads or writes. Without --maxreg, a kernel may use the most that its block size allows.\n"
          "INPUT is a launch file (.json), or a .ptx file with the launch given as flags.",
      .examples = {"examples/blur/launch.json --maxreg 32 -o blur.csv"},
      .groups = with_running_flags(
          {{.heading = "Tracing",
            .flags = {{.name = "output", .value = "FILE.csv", .help = "where the trace goes", .letter = 'o'}}}}),
      .execute = execute};
}

}  // namespace ptxemu::cli
