// The flag --junit of verify.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/report.h"
#include "support/files.h"
#include "workload/outcome.h"

namespace ptxemu::cli {

Flag junit_flag();

// If the command's words name an older report, makes that one say `failure` instead, so that it cannot stand for this
// run. The words need not be valid. Throws support::Error.
void replace_older_junit(std::span<const std::string> words, const workload::Failure& failure);

// Does the job, and writes its report to the flag's file, if it is given. Throws support::Error before the job starts
// if that cannot be written, or is one of `inputs` or a file that another flag names.
Report with_junit(const Arguments& arguments, std::vector<support::Path> inputs, const std::function<Report()>& job);

}  // namespace ptxemu::cli
