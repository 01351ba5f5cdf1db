// Fills the slots that hold constants, arguments and special registers.
#pragma once

#include <vector>

#include "emulator/machine/launch_context.h"
#include "emulator/machine/register_file.h"

namespace ptxemu::emulator {

// Whether a block's threads can differ in it, so that it needs a row for each warp.
bool varies_by_thread(isa::Special special);
// Whether the block before may have left another value in the slot.
bool varies_by_block(const Preset& preset);

void apply(const Preset& preset, const LaunchContext& context, const Placement& place, RegisterFile& registers);

}  // namespace ptxemu::emulator
