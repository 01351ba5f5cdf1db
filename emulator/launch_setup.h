// Launch setup: prepares memory and the arguments before a kernel starts, as a GPU's driver does.
#pragma once

#include "emulator/machine/launch.h"
#include "emulator/machine/program.h"
#include "memory/device_memory.h"

namespace ptxemu::emulator {

// Returns the launch as the kernel sees it. The arguments must have their parameters' sizes. Throws support::Error.
Launch prepare_launch(const Program& program, Launch launch, memory::DeviceMemory& memory);

}  // namespace ptxemu::emulator
