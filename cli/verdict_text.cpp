#include "cli/verdict_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/terminal/text.h"
#include "isa/dim3_text.h"
#include "isa/mangled_names.h"
#include "support/diagnostic.h"
#include "verify/coverage.h"
#include "verify/explanation.h"
#include "verify/inputs/search.h"
#include "verify/verification.h"
#include "workload/outcome.h"

namespace ptxemu::cli {
namespace {

constexpr std::size_t most_ranges_shown = 12;

std::string describe(const std::vector<verify::LineRange>& ranges) {
  std::vector<std::string> shown;
  for (const auto& [first, last] : std::span(ranges).first(std::min(ranges.size(), most_ranges_shown))) {
    shown.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  const bool one = ranges.size() == 1 && ranges.front().first == ranges.front().last;
  const std::size_t hidden = ranges.size() - shown.size();
  return fmt::format("line{} {}{}", one ? "" : "s", fmt::join(shown, ", "),
                     hidden > 0 ? fmt::format(" and {} more (--json has all)", hidden) : "");
}

std::string describe(std::string_view side, const verify::CoverageReport& coverage) {
  // Rounded down, so that 100% means all.
  const std::uint64_t tenths = coverage.instructions == 0 ? 1000 : 1000 * coverage.ran / coverage.instructions;
  return fmt::format("  {:7} {} of {} ran ({}.{}%){}\n", side, grouped(coverage.ran),
                     counted(coverage.instructions, "instruction"), tenths / 10, tenths % 10,
                     coverage.missed.empty() ? "" : "; not " + describe(coverage.missed));
}

std::string describe(const verify::CoverageReport& before, const verify::CoverageReport& after) {
  return describe("before:", before) + describe("after:", after);
}

std::string tally_of(const verify::KernelVerdict& verdict) {
  std::string text = fmt::format("; {} of {} compared", verdict.compared, counted(verdict.trials, "trial"));
  if (verdict.dropped > 0) text += fmt::format(", {} dropped", verdict.dropped);
  if (verdict.unjudged > 0) text += fmt::format(", {} not judged", verdict.unjudged);
  return text;
}

std::string describe(const verify::FailingTrial& trial) {
  return fmt::format("  Trial {} has the grid {}, the block {} and the arguments ({}). To replay it:\n    {}\n",
                     trial.name, isa::flag_text(trial.grid), isa::flag_text(trial.block),
                     fmt::join(trial.arguments, ", "), trial.replay);
}

}  // namespace

std::string describe_evidence(const verify::VerifyResult& result) {
  std::string text;
  if (!result.before.execution.fault && !result.after.execution.fault) {
    text = "Coverage:\n" + describe(result.before.coverage, result.after.coverage) + '\n';
  }
  const std::string explanation = result.explanation ? verify::describe(*result.explanation) : "";
  if (explanation.empty()) return text;
  const auto& element = result.failure->element;
  return fmt::format(
      "{}{}:\n{}\n", text,
      element ? fmt::format("The first difference is {}[{}]", element->array, element->index) : "Where the sides part",
      explanation);
}

std::string describe_kernel(const verify::KernelVerdict& verdict) {
  std::string text = fmt::format("{}: {}{}\n", isa::plain_name(verdict.kernel), workload::name_of(verdict.status()),
                                 verdict.trials > 0 ? tally_of(verdict) : "");
  if (verdict.compared > 0) text += describe(verdict.before, verdict.after);
  if (verdict.failure) {
    const support::Diagnostic& why = verdict.failure->diagnostic;
    text += fmt::format("  {}{}\n", why.where.line != 0 ? fmt::format("{}:{}: ", why.file, why.where.line) : "",
                        why.message);
  }
  if (verdict.explanation) text += verify::describe(*verdict.explanation);
  if (verdict.failing_trial) text += describe(*verdict.failing_trial);
  return text + '\n';
}

std::string describe_kernels(const jobs::AutoResult& result) {
  std::string text;
  for (const verify::KernelVerdict& verdict : result.kernels) text += describe_kernel(verdict);
  return text + describe_unpaired(result.unpaired, jobs::Side::after);
}

std::string describe_unpaired(const std::vector<jobs::Unpaired>& unpaired, jobs::Side only_in) {
  std::string lines;
  for (const jobs::Unpaired& each : unpaired) {
    if (each.only_in != only_in) continue;
    lines += fmt::format("{}: {}\n", each.file, each.kernel ? isa::plain_name(*each.kernel) : "the whole file");
  }
  return section(only_in == jobs::Side::before ? "Missing from the rewrite" : "Only in the rewrite", lines);
}

std::string section(std::string_view heading, std::string_view lines) {
  if (lines.empty()) return {};
  std::string text = fmt::format("{}:\n", heading);
  for (const char c : lines) {
    if (text.back() == '\n' && c != '\n') text += "  ";
    text += c;
  }
  return text.ends_with("\n\n") ? text : text + '\n';
}

}  // namespace ptxemu::cli
