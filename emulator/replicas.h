// Runs an observed launch, on several host threads if its observers can be split.
//
// Distributing the blocks, as an unobserved launch does, would change what observers see: blocks race, interleave their
// atomics, inherit one another's garbage, and stop at the first fault. So each thread runs a replica: the whole launch,
// in the same deterministic order, on its own copy of memory. A replica observes only the blocks that it reaches first.
// It runs the others unobserved, which is many times faster.
#pragma once

#include <cstdint>

#include "emulator/machine/launch.h"
#include "emulator/machine/launch_context.h"

namespace ptxemu::emulator {

// `workers` is the most host threads to use; 0 for all cores. `instructions_per_warp` is that of the kernel's previous
// launch, or 0 if there was none. It decides whether copying memory will pay, and is updated.
LaunchResult run_observed(LaunchContext& context, std::uint32_t workers, std::uint64_t& instructions_per_warp);

}  // namespace ptxemu::emulator
