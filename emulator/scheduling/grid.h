// Runs a launch's blocks on host threads.
#pragma once

#include <cstdint>

#include "emulator/machine/launch.h"
#include "emulator/machine/launch_context.h"

namespace ptxemu::emulator {

// How many of these host threads the launch can use. 0 asks for all cores.
std::uint64_t usable_workers(const LaunchContext& context, std::uint32_t workers);

// Clusters start in order; without clusters, each block counts as one. A worker runs a cluster to its end unless it
// waits for another. More clusters then become resident, up to the number that the GPU would hold.
LaunchResult run_grid(LaunchContext& context, std::uint32_t workers);

}  // namespace ptxemu::emulator
