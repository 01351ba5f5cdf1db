// Reading a launch file, as docs/launch-file.md defines it.
#pragma once

#include "support/diagnostic.h"
#include "support/files.h"
#include "workload/workload.h"

namespace ptxemu::workload {

// Reads the arrays that it names too, but not its module. Throws support::Error.
Workload read_launch_file(const support::Path& path);
// The same for text in memory, as if it were read from `source.file`.
Workload parse_launch_file(const support::Source& source);

}  // namespace ptxemu::workload
