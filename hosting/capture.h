// `exec --capture`: saves a launch, with all of the device's memory, as a launch file.
#pragma once

#include <cstdint>

#include "hosting/memory_snapshot.h"
#include "support/files.h"
#include "workload/outcome.h"

namespace ptxemu::hosting {

// Writes `directory`/launch-NUMBER.json. What it names is in `directory`/data, once for all launches.
// Throws support::Error.
void capture_launch(MemorySnapshot& snapshot, KernelVersions& kernel, const emulator::Launch& launch,
                    const emulator::LaunchOptions& options, const support::Path& directory, std::uint64_t number,
                    support::Warnings& warnings);

}  // namespace ptxemu::hosting
