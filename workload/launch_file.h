// Reading a launch file, as docs/launch-file.md defines it.
#pragma once

#include "support/diagnostic.h"
#include "support/files.h"
#include "workload/workload.h"

namespace ptxemu::workload {

// Whether the name is that of a launch file.
bool is_launch_file(const support::Path& path);

// Reads the arrays that it names too, but not its module. The file may use the buffers in `given`, which come first in
// the result, and may repeat them unchanged. Throws support::Error.
Workload read_launch_file(const support::Path& path, const std::vector<Buffer>& given = {});
// The same for text in memory, as if it were read from `source.file`.
Workload parse_launch_file(const support::Source& source, const std::vector<Buffer>& given = {});

}  // namespace ptxemu::workload
