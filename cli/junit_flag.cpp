#include "cli/junit_flag.h"

#include <string_view>

#include "cli/junit_report.h"
#include "cli/report.h"
#include "support/diagnostic.h"
#include "support/file_kinds.h"
#include "support/files.h"
#include "workload/outcome.h"

namespace ptxemu::cli {
namespace {

// A file that --arg names follows an equals sign or a colon. Only the kernel's parameters can tell which, so every such
// suffix counts as a possible file.
void add_possible_files(std::vector<support::Path>& files, const std::string& argument) {
  for (std::size_t at = 0; at < argument.size(); ++at) {
    if (argument[at] == '=' || argument[at] == ':') files.emplace_back(argument.substr(at + 1));
  }
}

}  // namespace

Flag junit_flag() { return {"junit", "FILE", "write the verdicts as JUnit XML too"}; }

void replace_older_junit(std::span<const std::string> words, const workload::Failure& failure) {
  constexpr std::string_view joined = "--junit=";
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool is_apart = words[i] == "--junit" && i + 1 < words.size();
    if (!is_apart && !words[i].starts_with(joined)) continue;
    const support::Path path = is_apart ? words[i + 1] : words[i].substr(joined.size());
    if (!support::holds(path, support::FileKind::junit_report)) continue;
    support::OutputFile file(path, {});
    file.write(to_junit({.failure = failure}, "ptxemu verify"));
    file.commit();
  }
}

Report with_junit(const Arguments& arguments, std::vector<support::Path> inputs, const std::function<Report()>& job) {
  const auto path = arguments.value("junit");
  if (!path) return job();
  for (const char* flag : {"against", "gpu"}) {
    if (const auto file = arguments.value(flag)) inputs.emplace_back(*file);
  }
  for (const std::string& argument : arguments.values("arg")) add_possible_files(inputs, argument);
  support::OutputFile file(*path, inputs, support::FileKind::junit_report);
  Report report;
  try {
    report = job();
  } catch (const std::exception& error) {
    report.failure = workload::refusal_of(error);
  }
  try {
    file.write(to_junit(report, arguments.input()));
    file.commit();
  } catch (const support::Error& error) {
    // The verdicts are still shown.
    report.failure = workload::refusal_of(error);
  }
  return report;
}

}  // namespace ptxemu::cli
