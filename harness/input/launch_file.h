// Reading a launch file, as docs/launch-file.md defines it.
#pragma once

#include "harness/input/workload.h"

namespace ptxemu::harness {

// Reads the arrays that it names too, but not its module. Throws isa::Error.
Workload read_launch_file(const Path& path);
// The same for a text that is to be that file.
Workload parse_launch_file(const isa::Source& source);

}  // namespace ptxemu::harness
