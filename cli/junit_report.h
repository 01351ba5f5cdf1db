// A report of verify as JUnit XML, for CI servers.
#pragma once

#include <string>

#include "cli/report.h"

namespace ptxemu::cli {

// A whole document. `input` names the one test of a report that has no verdicts on modules.
// Bytes that XML cannot hold become U+FFFD.
std::string to_junit(const Report& report, const std::string& input);

}  // namespace ptxemu::cli
