#include "cli/findings_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "sanitizer/core/finding.h"
#include "support/diagnostic.h"

namespace ptxemu::cli {
namespace {

constexpr std::size_t most_shown = 10;

template <class Result>
std::span<const sanitizer::Finding> findings_of(const Result& result) {
  if constexpr (requires { result.execution.findings; }) {
    return result.execution.findings;
  } else if constexpr (requires { result.run.execution; }) {
    return findings_of(result.run);
  } else if constexpr (requires { result.before.execution; }) {
    return result.findings;
  } else {
    return {};
  }
}

}  // namespace

std::string describe_findings(const Report& report) {
  const auto findings = std::visit([](const auto& result) { return findings_of(result); }, report.result);
  std::string text;
  for (std::size_t i = 0; i < std::min(findings.size(), most_shown); ++i) {
    if (i != 0) text += '\n' + support::render(findings[i].diagnostic, "fault");
    if (const auto& note = findings[i].note) text += support::render(*note, "note");
  }
  if (findings.size() > most_shown) text += fmt::format("\n--json lists all {} findings\n", findings.size());
  return text;
}

}  // namespace ptxemu::cli
