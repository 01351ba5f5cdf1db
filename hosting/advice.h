// Explains why some of a program's CUDA calls did not reach the replacement libraries.
#pragma once

#include "support/diagnostic.h"
#include "support/files.h"

namespace ptxemu::hosting {

// Whether the file, which has asked the driver for a private table, cannot do without. A compiler can.
bool needs_private_tables(const support::Path& file);
// Why the calls that went to a runtime in this file never reached ptxemu.
support::Diagnostic explain_foreign_runtime(const support::Path& file);

}  // namespace ptxemu::hosting
