// The flag --junit of verify.
#pragma once

#include <functional>
#include <vector>

#include "cli/command.h"
#include "cli/report.h"
#include "support/files.h"

namespace ptxemu::cli {

Flag junit_flag();

// Does the job, and writes its report to the flag's file, if it is given. Throws support::Error before the job starts
// if that cannot be written, or is one of `inputs` or a file that another flag names.
Report with_junit(const Arguments& arguments, std::vector<support::Path> inputs, const std::function<Report()>& job);

}  // namespace ptxemu::cli
