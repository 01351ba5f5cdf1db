// ptxemu verify
#include "harness/verify.h"

#include <fmt/core.h>

#include <cmath>

#include "cli/common_flags.h"
#include "cli/execution_text.h"
#include "cli/text.h"

namespace ptxemu::cli {
namespace {

std::optional<memory::Tolerance> tolerance_from(const Arguments& arguments) {
  const auto bound = [&](const std::string& flag) {
    const std::string text = arguments.value(flag).value_or("0");
    const auto number = memory::parse_number(text);
    if (!number || number->value < 0 || !std::isfinite(number->value)) {
      bad_usage(fmt::format("--{} takes a finite number that is not negative, not '{}'", flag, text));
    }
    return static_cast<double>(number->value);
  };
  if (!arguments.has("rtol") && !arguments.has("atol")) return std::nullopt;
  return memory::Tolerance{.relative = bound("rtol"), .absolute = bound("atol")};
}

std::string describe_agreement(const harness::VerifyResult& result, const std::optional<memory::Tolerance>& tolerance) {
  std::string compared = counted(result.buffers, "buffer");
  if (result.variables > 0) compared += " and " + counted(result.variables, "variable");
  if (!result.before.execution.output().empty()) compared += ", and on what each thread printed";
  const std::string how =
      tolerance ? fmt::format("within rtol {} and atol {}", tolerance->relative, tolerance->absolute) : "bit for bit";
  return fmt::format("ok: before and after agree {} on {}{}\n", how, compared,
                     describe_expectations(result.expectations));
}

Report execute(const Arguments& arguments, harness::Warnings& warnings) {
  const harness::VerifyOptions options{.run = run_options_from(arguments),
                                       .against = arguments.value("against"),
                                       .tolerance = tolerance_from(arguments)};
  if (options.against.has_value() == options.run.allocation.has_cap()) {
    bad_usage(options.against ? "--maxreg and --against cannot go together" : "there is nothing to compare with",
              "give --maxreg N to allocate the module, or --against OTHER.ptx for PTX that is rewritten already");
  }
  harness::VerifyResult result = harness::verify(workload_from(arguments), options, warnings);
  std::string text = describe_sides(result.before, result.after);
  if (!result.failure) text += describe_agreement(result, options.tolerance);
  return {.text = std::move(text), .failure = result.failure, .result = std::move(result)};
}

}  // namespace

Command verify_command() {
  return {.name = "verify",
          .summary = "run before and after allocation, or another rewrite, and compare",
          .usage = "INPUT (--maxreg N | --against OTHER.ptx) [flags]",
          .description =
              "Runs the kernels before and after register allocation, or against PTX that someone else rewrote.\n"
              "Compares every buffer, .global variable and thread's printf output, and counts local-memory traffic.\n"
              "INPUT is a launch file (.json), or a .ptx file with the launch given as flags.",
          .examples = {"examples/blur/launch.json --maxreg 32", "examples/blur/launch.json --against blur-32.ptx"},
          .groups = with_running_flags(
              {{.heading = "Comparing",
                .flags = {{"against", "OTHER.ptx", "the rewritten module"},
                          {"rtol", "R", "allow |after - before| <= A + R * |before| (default: bit for bit)"},
                          {"atol", "A", "likewise"}}}}),
          .execute = execute};
}

}  // namespace ptxemu::cli
