// The verdicts on a folder of modules, for a terminal.
#pragma once

#include <string>

#include "jobs/verify_folder.h"

namespace ptxemu::cli {

// Lists all that is not ok, with the most serious last, and then the totals.
std::string describe_folder(const jobs::FolderResult& result);

}  // namespace ptxemu::cli
