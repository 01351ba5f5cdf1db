// Turns a fault into a diagnostic.
#pragma once

#include "emulator/machine/fault.h"
#include "emulator/machine/launch_context.h"
#include "support/diagnostic.h"

namespace ptxemu::emulator {

// Adds the kernel, the block, the thread, the PTX line, and the source line where there is a .loc.
support::Diagnostic report(const Fault& fault, const LaunchContext& context, const Placement& placement);

}  // namespace ptxemu::emulator
