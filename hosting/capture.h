// `exec --capture`: saves a launch, with all of the device's memory, as a launch file.
#pragma once

#include <cstdint>

#include "emulator/machine/launch.h"
#include "hosting/kernel_versions.h"
#include "hosting/memory_snapshot.h"
#include "support/diagnostic.h"
#include "support/files.h"

namespace ptxemu::hosting {

// Writes `directory`/launch-NUMBER.json. The files that it names go in `directory`/data, which all launches share.
// Throws support::Error.
void capture_launch(MemorySnapshot& snapshot, KernelVersions& kernel, const emulator::Launch& launch,
                    const emulator::LaunchOptions& options, const support::Path& directory, std::uint64_t number,
                    support::Warnings& warnings);

}  // namespace ptxemu::hosting
