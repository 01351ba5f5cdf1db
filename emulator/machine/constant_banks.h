// The constant banks that machine code reads.
#pragma once

#include <vector>

#include "emulator/machine/launch_context.h"

namespace ptxemu::emulator {

// What they hold during a launch: the driver's constants, the arguments, and the present values of the variables.
std::vector<std::vector<std::byte>> fill_constant_banks(const LaunchContext& context);

}  // namespace ptxemu::emulator
