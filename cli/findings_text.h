// The sanitizer's findings, for people.
#pragma once

#include <string>

#include "cli/report.h"

namespace ptxemu::cli {

// What follows a report's failure, which is the first finding: its note, and then the other findings.
std::string describe_findings(const Report& report);

}  // namespace ptxemu::cli
