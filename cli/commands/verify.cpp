// ptxemu verify
#include <fmt/format.h>

#include "cli/command.h"
#include "cli/common_flags.h"
#include "cli/execution_text.h"
#include "cli/folder_text.h"
#include "cli/junit_flag.h"
#include "cli/on_gpu.h"
#include "cli/replay.h"
#include "cli/report.h"
#include "cli/terminal/text.h"
#include "cli/verdict_text.h"
#include "jobs/verify.h"
#include "jobs/verify_auto.h"
#include "jobs/verify_folder.h"
#include "memory/comparison.h"
#include "memory/element.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "verify/verification.h"
#include "workload/launch_file.h"
#include "workload/module_folders.h"
#include "workload/workload.h"

namespace ptxemu::cli {
namespace {

constexpr std::uint64_t most_trials = 1'000'000'000;

std::string describe(const verify::Tolerances& tolerances) {
  const auto within = [](const memory::Tolerance& each) {
    return fmt::format("within rtol {} and atol {}", each.relative, each.absolute);
  };
  std::vector<std::string> named;
  for (const auto& [name, tolerance] : tolerances.named) named.push_back(fmt::format("{} {}", name, within(tolerance)));
  const std::string usual = tolerances.floats ? within(*tolerances.floats) : "bit for bit";
  return named.empty() ? usual : fmt::format("{} ({})", usual, fmt::join(named, "; "));
}

// The only warning of this kind is that the sides agree once products are fused.
std::string_view reservation_in(const support::Warnings& warnings) {
  return std::ranges::count(warnings, support::ErrorKind::mismatch, &support::Diagnostic::kind) != 0 ? ", fusion aside"
                                                                                                     : "";
}

std::string describe_agreement(const verify::VerifyResult& result, const verify::Tolerances& tolerances,
                               const support::Warnings& warnings) {
  std::string compared = counted(result.buffers, "buffer");
  if (result.variables > 0) compared += " and " + counted(result.variables, "variable");
  if (!result.before.execution.output().empty()) compared += ", and on what each thread printed";
  return fmt::format("ok: before and after agree {} on {}{}{}\n", describe(tolerances), compared,
                     reservation_in(warnings), describe_expectations(result.expectations));
}

FlagGroup auto_flags() {
  return {
      .heading = "With no launch file",
      .flags = {{.name = "auto", .help = "generate launches for every kernel of a .ptx file, or of a folder of them"},
                {"min-coverage", "SHARE", "a kernel is ok only if this share of it ran (default: 0.5)"},
                {"trials", "N",
                 "try just N launches of each kernel (default: until no more code is reached, then the edges)"},
                {"seed", "N", "generate other launches (default: 0)"},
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

jobs::AutoOptions auto_options_from(const Arguments& arguments, const jobs::VerifyOptions& common) {
  for (const char* flag : {"module", "save", "sanitize", "on-gpu"}) {
    if (arguments.has(flag))
      bad_usage(fmt::format("--{} needs a launch of your own, so it cannot go with --auto", flag));
  }
  if (arguments.has("trial") && arguments.has("trials")) bad_usage("--trial and --trials cannot go together");
  jobs::AutoOptions options{.verify = common, .search = {.pins = pins_from(arguments)}};
  if (const auto text = arguments.value("min-coverage")) options.search.min_coverage = min_coverage_from(*text);
  if (const auto text = arguments.value("seed"))
    options.search.seed = whole_number("seed", *text, 0, ~std::uint64_t{0});
  if (const auto text = arguments.value("trials"))
    options.search.trials = whole_number("trials", *text, 1, most_trials);
  if (const auto text = arguments.value("trial")) options.search.trial = verify::trial_named(*text);
  return options;
}

template <class Result>
Report auto_report(Result result, std::string text, const jobs::AutoOptions& options,
                   const support::Warnings& warnings) {
  if (!result.failure) {
    text += fmt::format("ok: before and after agree {} in every trial that was compared{}\n",
                        describe(options.verify.criteria.tolerances), reservation_in(warnings));
  }
  return {.text = std::move(text), .failure = result.failure, .result = std::move(result)};
}

Report verify_module(const Arguments& arguments, const jobs::AutoOptions& options, support::Warnings& warnings) {
  const support::Path module = module_from(arguments);
  return with_junit(arguments, {module}, [&] {
    jobs::AutoResult result = jobs::verify_auto(module, options, warnings);
    add_replays(result, arguments);
    std::string text = describe_kernels(result);
    return auto_report(std::move(result), std::move(text), options, warnings);
  });
}

Report verify_folder(const Arguments& arguments, const jobs::AutoOptions& options, support::Warnings& warnings) {
  for (const char* flag : {"arg", "trial"}) {
    if (arguments.has(flag) && !arguments.has("kernel")) {
      bad_usage(fmt::format("--{} is about one kernel, so with a folder it needs --kernel", flag));
    }
  }
  if (!options.verify.against && !options.verify.run.allocation.cap && !options.verify.run.allocation.by_ptxas) {
    bad_usage("with a folder, --maxreg KERNEL=N needs a --maxreg N for the other kernels");
  }
  const workload::ModuleFolders folders = workload::list_modules(arguments.input(), options.verify.against, warnings);
  return with_junit(arguments, folders.files(), [&] {
    jobs::FolderResult result = jobs::verify_folder(folders, options, warnings);
    for (jobs::AutoResult& module : result.modules) add_replays(module, arguments);
    std::string text = describe_folder(result);
    return auto_report(std::move(result), std::move(text), options, warnings);
  });
}

Report verify_launches(const Arguments& arguments, const jobs::VerifyOptions& options, support::Warnings& warnings) {
  for (const Flag& flag : auto_flags().flags) {
    if (arguments.has(flag.name)) bad_usage(fmt::format("--{} goes with --auto", flag.name));
  }
  const workload::Workload workload = workload_from(arguments);
  return with_junit(arguments, workload.inputs, [&] {
    verify::VerifyResult result = jobs::verify(workload, options, warnings);
    std::string text = describe_sides(result.before, result.after) + describe_evidence(result);
    if (!result.failure) text += describe_agreement(result, options.criteria.tolerances, warnings);
    Report report{.text = std::move(text), .failure = result.failure, .result = std::move(result)};
    if (arguments.has("on-gpu")) {
      add_gpu_verdict(report, workload,
                      {.run = options.run,
                       .against = options.against,
                       .against_kernel = options.against_kernel,
                       .with_original = true,
                       .tolerances = options.criteria.tolerances});
    }
    return report;
  });
}

bool is_folder(const support::Path& path) {
  std::error_code unreadable;
  return std::filesystem::is_directory(path, unreadable);
}

// Refuses a file paired with a folder. A missing path is left for the job to report.
void require_same_kind(const support::Path& input, const support::Path& against) {
  std::error_code absent;
  if (is_folder(input) == is_folder(against) || !exists(input, absent) || !exists(against, absent)) return;
  const auto [folder, file] = is_folder(input) ? std::pair(input, against) : std::pair(against, input);
  bad_usage(fmt::format("'{}' is a folder, but '{}' is a file", folder.string(), file.string()),
            "compare a module with a module, or a folder with a folder");
}

Report execute(const Arguments& arguments, support::Warnings& warnings) {
  const jobs::VerifyOptions options{.run = run_options_from(arguments),
                                    .against = arguments.value("against"),
                                    .against_kernel = arguments.value("against-kernel"),
                                    .criteria = criteria_from(arguments)};
  if (options.against.has_value() == options.run.allocation.is_asked_for()) {
    const char* const flag = options.run.allocation.has_cap() ? "--maxreg" : "--allocator ptxas";
    bad_usage(
        options.against ? fmt::format("{} and --against cannot go together", flag) : "there is nothing to compare with",
        "give --maxreg N or --allocator ptxas to allocate the module, or --against OTHER for a rewrite of it");
  }
  for (const std::string flag : {"allocator", "spill-to"}) {
    if (!options.against || !arguments.has(flag)) continue;
    warnings.push_back({support::ErrorKind::usage, fmt::format("--{} has no effect with --against", flag)});
  }
  const bool has_own_launches = options.against && workload::is_launch_file(*options.against);
  if (has_own_launches && arguments.has("auto"))
    bad_usage("--auto generates the launches, so --against takes a module with it, and no launch file");
  if (options.against_kernel && (!options.against || has_own_launches || is_folder(arguments.input())))
    bad_usage("--against-kernel goes with --against OTHER.ptx");
  if (options.against) require_same_kind(arguments.input(), *options.against);
  const bool many = is_folder(arguments.input());
  if (arguments.has("auto")) {
    return (many ? verify_folder : verify_module)(arguments, auto_options_from(arguments, options), warnings);
  }
  if (many) {
    bad_usage(fmt::format("'{}' is a folder", arguments.input()), "--auto verifies every .ptx file in a folder");
  }
  return verify_launches(arguments, options, warnings);
}

}  // namespace

Command verify_command() {
  return {.name = "verify",
          .summary = "run before and after allocation, or another rewrite, and compare",
          .usage = "INPUT (--maxreg N | --allocator ptxas | --against OTHER) [--auto] [flags]",
          .description =
              "Runs the kernels before and after register allocation, or against PTX that someone else rewrote.\n"
              "Compares every buffer, .global variable and thread's printf output, and counts local-memory traffic.\n"
              "INPUT is a launch file (.json), or a .ptx file with the launch given as flags or generated by --auto.\n"
              "With --auto it may be a folder, whose .ptx files are paired by relative path with those of --against.",
          .examples = {"examples/blur/launch.json --maxreg 32", "examples/blur/launch.json --against blur-32.ptx",
                       "examples/blur/blur.ptx --auto --against blur-32.ptx",
                       "examples --auto --maxreg 32 --junit report.xml"},
          .groups = with_running_flags(
              {{.heading = "Comparing",
                .flags = {{"against", "OTHER", "the rewritten module, its own launch file, or a folder of modules"},
                          {"against-kernel", "NAME", "the rewrite's kernel, if it has another name"},
                          tolerance_flags()[0],
                          tolerance_flags()[1],
                          {"assume", "LIST", "promise no-alias, aligned, small, finite or zeroed-outputs", true},
                          {"skip", "LIST", "leave out the checks sanitizer, order, rounding, evidence or edges", true},
                          junit_flag(),
                          on_gpu_flag()}},
               auto_flags()}),
          .execute = execute};
}

}  // namespace ptxemu::cli
