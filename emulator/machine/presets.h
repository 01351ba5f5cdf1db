// Fills the slots that hold constants, arguments and special registers.
#pragma once

#include <vector>

#include "emulator/machine/launch_context.h"
#include "emulator/machine/register_file.h"

namespace ptxemu::emulator {

// The value of a special register that is the same in all of a launch's threads.
std::uint64_t value_in_launch(isa::SpecialRegister special, const LaunchContext& context);
// Whether a special register can differ between a block's threads, so that it needs a row for each warp.
bool varies_by_thread(isa::Special special);
// Whether the previous block may have left a different value in the slot.
bool varies_by_block(const Preset& preset);

void apply(const Preset& preset, const LaunchContext& context, const Placement& placement, RegisterFile& registers);

}  // namespace ptxemu::emulator
