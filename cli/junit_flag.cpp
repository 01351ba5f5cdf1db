#include "cli/junit_flag.h"

#include "cli/junit_report.h"
#include "cli/report.h"
#include "support/diagnostic.h"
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

Report with_junit(const Arguments& arguments, std::vector<support::Path> inputs, const std::function<Report()>& job) {
  const auto path = arguments.value("junit");
  if (!path) return job();
  for (const char* flag : {"against", "gpu"}) {
    if (const auto file = arguments.value(flag)) inputs.emplace_back(*file);
  }
  for (const std::string& argument : arguments.values("arg")) add_possible_files(inputs, argument);
  support::OutputFile file(*path, inputs);
  Report report;
  try {
    report = job();
  } catch (const std::exception& error) {
    // An older report must not be left to stand for this run.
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
