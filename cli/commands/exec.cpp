// ptxemu exec
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "cli/command.h"
#include "cli/common_flags.h"
#include "cli/report.h"
#include "cli/terminal/text.h"
#include "hosting/exec_settings.h"
#include "jobs/exec.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/input_files.h"
#include "support/spelling.h"
#include "workload/run_options.h"

namespace ptxemu::cli {
namespace {

void require_flag(const Arguments& arguments, const std::string& flag, bool is_given, std::string_view what) {
  if (arguments.has(flag) && !is_given) bad_usage(fmt::format("--{} goes with {}", flag, what));
}

void check_combination(const Arguments& arguments, const hosting::ExecSettings& settings) {
  for (const char* flag : {"launches", "only-kernel"}) {
    require_flag(arguments, flag, settings.has_job(), "--verify, --sanitize, --trace, --profile or --capture");
  }
  for (const char* flag : {"format", "values", "predicates", "uniform", "memory", "only-lines"}) {
    require_flag(arguments, flag, settings.trace.has_value(), "--trace");
  }
  for (const char* flag : {"only-blocks", "only-warps"}) {
    require_flag(arguments, flag, settings.trace || settings.profile, "--trace or --profile");
  }
  const bool allocates = settings.allocation.is_asked_for() || settings.verify || settings.trace || settings.profile;
  for (const char* flag : {"allocator", "spill-to"}) {
    require_flag(arguments, flag, allocates, "--maxreg, --verify, --trace or --profile");
  }
  const std::string& format = settings.trace_format;
  if (format != "csv" && format != "csv.zst" && format != "npy") {
    bad_usage(fmt::format("--format takes csv, csv.zst or npy, not '{}'", format),
              support::did_you_mean(format, {"csv", "csv.zst", "npy"}));
  }
  if (const auto& file = settings.gpu.file(); file && support::is_stream(*file)) {
    bad_usage("--gpu cannot be a pipe here, since each of the program's processes reads it");
  }
}

hosting::ExecSettings settings_from(const Arguments& arguments) {
  const workload::RunOptions run = run_options_from(arguments);
  hosting::ExecSettings settings{.gpu = run.architecture,
                                 .threads = run.threads,
                                 .max_instructions = run.max_instructions,
                                 .allocation = run.allocation,
                                 .verify = arguments.has("verify"),
                                 .sanitize = arguments.has("sanitize"),
                                 .trace = arguments.value("trace"),
                                 .profile = arguments.value("profile"),
                                 .capture = arguments.value("capture"),
                                 .launches = selection_from(arguments, "launches"),
                                 .filter = filter_from(arguments),
                                 .trace_format = arguments.value("format").value_or("csv"),
                                 .trace_values = arguments.has("values"),
                                 .trace_predicates = arguments.has("predicates"),
                                 .trace_uniform = arguments.has("uniform"),
                                 .trace_memory = arguments.has("memory")};
  check_combination(arguments, settings);
  return settings;
}

std::string describe_process(const hosting::ProcessReport& process, const hosting::ExecSettings& settings) {
  std::string text = fmt::format("ptxemu: {}: {}", process.program.filename().string(),
                                 counted(process.launches, "launch", "launches"));
  if (process.selected < process.launches) text += fmt::format(", {} selected", grouped(process.selected));
  if (settings.verify) {
    text += fmt::format(", {} the same after allocation", grouped(process.agreed));
    if (process.unjudged > 0) text += fmt::format(", {} not judged", grouped(process.unjudged));
  }
  if (settings.verify || settings.sanitize) text += ", " + counted(process.findings.size(), "finding");
  for (const support::Path& output : process.outputs) text += "; wrote " + output.string();
  return text + '\n';
}

// Findings and faults were printed as they happened.
std::string remark_on(const workload::Failure& failure, const jobs::ExecResult& result) {
  using workload::Status;
  if (failure.status == Status::error || failure.status == Status::inconclusive)
    return support::render(failure.diagnostic);
  const auto has_findings = [](const hosting::ProcessReport& process) { return !process.findings.empty(); };
  if (result.program_exit_code != 0 || std::ranges::any_of(result.processes, has_findings)) return {};
  return fmt::format(
      "ptxemu: the program exited with 0, but {}\nhint: if it expects that, give --allow-faults\n",
      failure.diagnostic.kind == support::ErrorKind::invalid_launch ? failure.diagnostic.message : "a kernel faulted");
}

// The summary after the program's output. It is empty without a job, unless something went wrong.
std::string remarks_on(const jobs::ExecResult& result, const hosting::ExecSettings& settings) {
  std::string text;
  for (const hosting::ProcessReport& process : result.processes) {
    if (settings.has_job() && process.launches > 0) text += describe_process(process, settings);
  }
  if (result.failure) text += remark_on(*result.failure, result);
  if (result.signal && *result.signal != SIGPIPE) {
    text += fmt::format("ptxemu: the program was ended by signal {} ({})\n", *result.signal, strsignal(*result.signal));
  }
  return text;
}

Report execute(const Arguments& arguments, support::Warnings& warnings) {
  const hosting::ExecSettings settings = settings_from(arguments);
  jobs::ExecResult result =
      jobs::exec({arguments.program(), settings, arguments.has("json"), arguments.has("allow-faults")}, warnings);
  Report report{.failure = result.failure, .ending = {{remarks_on(result, settings), result.exit_code()}}};
  report.result = std::move(result);
  return report;
}

std::vector<FlagGroup> flag_groups() {
  FlagGroup registers = allocation_flags();
  std::ranges::find(registers.flags, "arch", &Flag::name)->help = "the simulated GPU (default: sm_80)";
  FlagGroup filters = filter_flags();
  filters.flags.insert(filters.flags.begin(), {"launches", "LIST", "by number in each process, such as 0,8-15"});
  FlagGroup running{.heading = "Running", .flags = limit_flags()};
  running.flags.push_back(
      {"allow-faults", "", "exit as the program does even if a kernel faults or a launch is refused"});
  return {{.heading = "Jobs",
           .flags = {{"verify", "", "run each launch before and after allocation, and compare"},
                     {"sanitize", "", "look for races, and for uses of values that were never written"},
                     {"trace", "DIR", "write a register-file trace of each launch"},
                     {"profile", "FILE", "write one profile of all launches: .html, .csv or .json"},
                     {"capture", "DIR", "save each launch as a launch file that 'run' replays"}}},
          {.heading = "With --trace",
           .flags = {{"format", "NAME", "csv (the default), csv.zst or npy"},
                     {"values", "", "add the values that are read and written"},
                     {"predicates", "", "add the predicate file's accesses"},
                     {.name = "uniform", .help = "add rows for the uniform registers of machine code"},
                     {"memory", "", "trace memory accesses too"}}},
          filters,
          registers,
          running};
}

}  // namespace

Command exec_command() {
  return {.name = "exec",
          .summary = "run a CUDA program on the emulator",
          .usage = "[flags] -- PROGRAM [ARGS]",
          .description =
              "Runs a program, and all that it starts, with ptxemu's CUDA runtime and driver in place of NVIDIA's.\n"
              "A .cu file is built first, with nvcc. It exits as the program does, except that a\n"
              "finding or a fault turns 0 into 1 (--verify) or 3, and a job that no launch got turns it into 4.",
          .examples = {"-- ./app", "--verify --maxreg 32 -- ctest", "--capture out --launches 3 -- python train.py"},
          .groups = flag_groups(),
          .execute = execute,
          .takes_program = true};
}

}  // namespace ptxemu::cli
