// Running a kernel.
#pragma once

#include "emulator/loaded_module.h"
#include "emulator/machine/launch.h"

namespace ptxemu::emulator {

// Throws support::Error if the architecture would refuse the launch, or the kernel can reach an unsupported
// instruction.
LaunchResult run(LoadedModule& module, const Launch& launch, const LaunchOptions& options);

}  // namespace ptxemu::emulator
