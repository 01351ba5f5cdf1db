#include "cli/printing.h"

#include <string_view>
#include <variant>

#include "cli/findings_text.h"
#include "cli/json_report.h"
#include "cli/terminal/colour.h"
#include "support/diagnostic.h"

namespace ptxemu::cli {
namespace {

template <class Result>
constexpr bool quotes_kernels = requires(Result result) { result.execution; } ||
                                requires(Result result) { result.run; } || requires(Result result) { result.before; };

// Kernel output must not be coloured. The verdict is in the last paragraph, which never holds kernel output.
std::size_t start_of_our_own_text(const Report& report) {
  if (!std::visit([]<class Result>(const Result&) { return quotes_kernels<Result>; }, report.result)) return 0;
  const std::size_t gap = report.text.rfind("\n\n");
  return gap == std::string::npos ? 0 : gap;
}

void say(Stream stream, std::string_view text) {
  if (stream.terminal.has_colour) {
    stream.text << in_colour(text);
  } else {
    stream.text << text;
  }
}

}  // namespace

void print_report(const Report& report, const support::Warnings& warnings, ReportFormat format, Stream out,
                  Stream err) {
  for (const support::Diagnostic& warning : warnings) say(err, support::render(warning, "warning"));
  if (format == ReportFormat::json) {
    out.text << to_json(report, warnings);
  } else {
    const std::string_view text = report.text;
    const std::size_t own = start_of_our_own_text(report);
    out.text << text.substr(0, own);
    say(out, text.substr(own));
  }
  out.text.flush();
  if (report.ending) {
    say(err, report.ending->remarks);
  } else if (report.failure && format == ReportFormat::text) {
    say(err, support::render(report.failure->diagnostic, workload::name_of(report.failure->status)));
    say(err, describe_findings(report));
  }
  if (!out.text) say(err, "error: cannot write to standard output\n");
}

}  // namespace ptxemu::cli
