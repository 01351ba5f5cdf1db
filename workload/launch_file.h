// Reading a launch file, as docs/launch-file.md defines it.
#pragma once

#include "workload/workload.h"

namespace ptxemu::workload {

// Reads the arrays that it names too, but not its module. Throws support::Error.
Workload read_launch_file(const support::Path& path);
// The same for a text that is to be that file.
Workload parse_launch_file(const support::Source& source);

}  // namespace ptxemu::workload
