// ptxemu trace
#include <fmt/core.h>

#include "cli/command.h"
#include "cli/common_flags.h"
#include "cli/execution_text.h"
#include "cli/report.h"
#include "cli/terminal/text.h"
#include "jobs/trace.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "traces/writing/trace_writer.h"
#include "workload/run_options.h"

namespace ptxemu::cli {
namespace {

traces::TraceOptions trace_options_from(const Arguments& arguments) {
  const auto output = arguments.value("output");
  if (!output) bad_usage("the trace needs a file to go to", "give -o FILE.csv, FILE.csv.zst or FILE.npy");
  return {.output = *output,
          .memory_output = arguments.value("memory"),
          .filter = filter_from(arguments),
          .values = arguments.has("values"),
          .predicates = arguments.has("predicates"),
          .uniform = arguments.has("uniform")};
}

std::string describe_files(const traces::TraceOptions& options, const traces::TraceSummary& trace) {
  const auto wrote = [&](std::uint64_t rows, const support::Path& path) {
    return fmt::format("wrote {} to {}{}\n", counted(rows, "row"), path.string(),
                       trace.complete ? "" : ", up to the fault");
  };
  std::string text = wrote(trace.rows, options.output);
  if (options.memory_output) text += wrote(trace.memory_rows, *options.memory_output);
  if (trace.description) text += fmt::format("wrote its description to {}\n", trace.description->string());
  return text;
}

Report execute(const Arguments& arguments, support::Warnings& warnings) {
  const traces::TraceOptions trace_options = trace_options_from(arguments);
  const workload::RunOptions options = run_options_from(arguments);
  jobs::TraceResult result = jobs::trace(workload_from(arguments), trace_options, options, warnings);
  return {.text = describe_run(result.run) + describe_files(trace_options, result.trace),
          .failure = result.run.failure,
          .result = std::move(result)};
}

FlagGroup tracing_flags() {
  return {.heading = "Tracing",
          .flags = {{.name = "output", .value = "FILE", .help = "the trace: .csv, .csv.zst or .npy", .letter = 'o'},
                    {.name = "values", .help = "add a column for each lane's value"},
                    {.name = "predicates", .help = "add rows for the predicate registers"},
                    {.name = "uniform", .help = "add rows for the uniform registers of machine code"},
                    {"memory", "FILE", "also trace accesses to memory, in one of the same formats"}}};
}

}  // namespace

Command trace_command() {
  return {
      .name = "trace",
      .summary = "write each access to the physical register file",
      .usage = "INPUT -o FILE [flags]",
      .description =
          "Allocates the module unless it is allocated already, runs it, and writes a row for each 32-bit register\n"
          "that a warp reads or writes. Without --maxreg, a kernel may use the most that its block size allows.\n"
          "FILE.json gets the launches, the GPU and the listing. After a fault or Ctrl-C the trace so far is kept.\n"
          "INPUT is a launch file (.json), or a .ptx file with the launch given as flags.",
      .examples = {"examples/blur/launch.json --maxreg 32 -o blur.npy",
                   "examples/blur/launch.json --maxreg 32 --only-blocks 0 --values -o blur.csv --memory memory.csv"},
      .groups = with_running_flags({tracing_flags(), filter_flags()}),
      .execute = execute};
}

}  // namespace ptxemu::cli
