// ptxemu verify
#include "harness/verify.h"

#include <fmt/core.h>

#include "cli/common_flags.h"
#include "cli/execution_text.h"
#include "cli/on_gpu.h"
#include "cli/text.h"
#include "cli/verdict_text.h"
#include "harness/verify_auto.h"

namespace ptxemu::cli {
namespace {

constexpr std::uint64_t most_trials = 1'000'000'000;

std::string describe(const std::optional<memory::Tolerance>& tolerance) {
  return tolerance ? fmt::format("within rtol {} and atol {}", tolerance->relative, tolerance->absolute)
                   : "bit for bit";
}

std::string describe_agreement(const harness::VerifyResult& result, const std::optional<memory::Tolerance>& tolerance) {
  std::string compared = counted(result.buffers, "buffer");
  if (result.variables > 0) compared += " and " + counted(result.variables, "variable");
  if (!result.before.execution.output().empty()) compared += ", and on what each thread printed";
  return fmt::format("ok: before and after agree {} on {}{}\n", describe(tolerance), compared,
                     describe_expectations(result.expectations));
}

FlagGroup auto_flags() {
  return {
      .heading = "With no launch file",
      .flags = {{.name = "auto", .help = "make up launches for every kernel of a .ptx file"},
                {"min-coverage", "SHARE", "a kernel is ok only if this share of it ran (default: 0.5)"},
                {"trials", "N", "try just N launches of each kernel (default: until no more code is reached)"},
                {"seed", "N", "make up other launches (default: 0)"},
                {"trial", "NAME", "run only this one, as a report names it"}},
      .notes =
          "\n  --kernel, --grid, --block, --shared and --arg then pin what you know. --arg auto leaves a parameter\n"
          "  free, and --arg 2=VALUE pins the one with that index, counted from 0.\n"};
}

double min_coverage_from(const std::string& text) {
  const auto number = memory::parse_number(text);
  if (!number || !(number->value >= 0 && number->value <= 1)) {
    bad_usage(fmt::format("--min-coverage takes a share from 0 to 1, not '{}'", text));
  }
  return static_cast<double>(number->value);
}

std::vector<std::uint32_t> trial_from(const std::string& name) {
  std::vector<std::uint32_t> numbers;
  for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
    end = name.find('.', start);
    numbers.push_back(whole_number("trial", name.substr(start, end - start), 0, most_trials));
  }
  return numbers;
}

harness::AutoOptions auto_options_from(const Arguments& arguments, const harness::VerifyOptions& common) {
  for (const char* flag : {"module", "save", "sanitize", "on-gpu"}) {
    if (arguments.has(flag))
      bad_usage(fmt::format("--{} needs a launch of your own, so it cannot go with --auto", flag));
  }
  if (arguments.has("trial") && arguments.has("trials")) bad_usage("--trial and --trials cannot go together");
  harness::AutoOptions options{.verify = common, .pins = pins_from(arguments)};
  if (const auto text = arguments.value("min-coverage")) options.min_coverage = min_coverage_from(*text);
  if (const auto text = arguments.value("seed")) options.seed = whole_number("seed", *text, 0, ~std::uint64_t{0});
  if (const auto text = arguments.value("trials")) options.trials = whole_number("trials", *text, 1, most_trials);
  if (const auto text = arguments.value("trial")) options.trial = trial_from(*text);
  return options;
}

// The user's command, for just one trial of one kernel.
std::string replay_of(const Arguments& arguments, const std::string& kernel, const std::string& trial) {
  const std::string& input = arguments.input();
  std::string command =
      fmt::format("ptxemu verify {} --auto", shell_word(input.starts_with('-') ? "./" + input : input));
  const auto add = [&](const std::string& flag, const std::string& value) {
    command += fmt::format(" --{}{}{}", flag, value.starts_with('-') ? '=' : ' ', shell_word(value));
  };
  for (const FlagGroup& group : verify_command().groups) {
    for (const Flag& flag : group.flags) {
      if (flag.name == "kernel" || flag.name == "trial" || flag.name == "trials") continue;
      for (const std::string& value : arguments.values(flag.name)) add(flag.name, value);
    }
  }
  add("kernel", kernel);
  add("trial", trial);
  return command;
}

Report execute_auto(const Arguments& arguments, const harness::VerifyOptions& common, harness::Warnings& warnings) {
  const harness::AutoOptions options = auto_options_from(arguments, common);
  harness::AutoResult result = harness::verify_auto(module_from(arguments), options, warnings);
  for (harness::KernelVerdict& kernel : result.kernels) {
    if (auto& trial = kernel.failing_trial) trial->replay = replay_of(arguments, kernel.kernel, trial->name);
  }
  std::string text = describe_kernels(result);
  if (!result.failure) {
    text += fmt::format("ok: before and after agree {} in every trial that was compared\n", describe(common.tolerance));
  }
  return {.text = std::move(text), .failure = result.failure, .result = std::move(result)};
}

Report execute(const Arguments& arguments, harness::Warnings& warnings) {
  const harness::VerifyOptions options{.run = run_options_from(arguments),
                                       .against = arguments.value("against"),
                                       .tolerance = tolerance_from(arguments)};
  if (options.against.has_value() == options.run.allocation.has_cap()) {
    bad_usage(options.against ? "--maxreg and --against cannot go together" : "there is nothing to compare with",
              "give --maxreg N to allocate the module, or --against OTHER.ptx for PTX that is rewritten already");
  }
  for (const std::string flag : {"allocator", "spill-to"}) {
    if (!options.against || !arguments.has(flag)) continue;
    warnings.push_back({isa::ErrorKind::usage, fmt::format("--{} has no effect with --against", flag)});
  }
  if (arguments.has("auto")) return execute_auto(arguments, options, warnings);
  for (const Flag& flag : auto_flags().flags) {
    if (arguments.has(flag.name)) bad_usage(fmt::format("--{} goes with --auto", flag.name));
  }
  const harness::Workload workload = workload_from(arguments);
  harness::VerifyResult result = harness::verify(workload, options, warnings);
  std::string text = describe_sides(result.before, result.after) + describe_findings(result);
  if (!result.failure) text += describe_agreement(result, options.tolerance);
  Report report{.text = std::move(text), .failure = result.failure, .result = std::move(result)};
  if (arguments.has("on-gpu")) {
    add_gpu_verdict(
        report, workload,
        {.run = options.run, .against = options.against, .with_original = true, .tolerance = options.tolerance});
  }
  return report;
}

}  // namespace

Command verify_command() {
  return {.name = "verify",
          .summary = "run before and after allocation, or another rewrite, and compare",
          .usage = "INPUT (--maxreg N | --against OTHER.ptx) [--auto] [flags]",
          .description =
              "Runs the kernels before and after register allocation, or against PTX that someone else rewrote.\n"
              "Compares every buffer, .global variable and thread's printf output, and counts local-memory traffic.\n"
              "INPUT is a launch file (.json), or a .ptx file with the launch given as flags or made up by --auto.",
          .examples = {"examples/blur/launch.json --maxreg 32", "examples/blur/launch.json --against blur-32.ptx",
                       "examples/blur/blur.ptx --auto --against blur-32.ptx"},
          .groups = with_running_flags(
              {{.heading = "Comparing",
                .flags = {{"against", "OTHER.ptx", "the rewritten module"},
                          {"rtol", "R", "allow |after - before| <= A + R * |before| (default: bit for bit)"},
                          {"atol", "A", "likewise"},
                          on_gpu_flag()}},
               auto_flags()}),
          .execute = execute};
}

}  // namespace ptxemu::cli
