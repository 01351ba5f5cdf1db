// `exec --capture`: saves a launch, with all of the device's memory, as a launch file.
#pragma once

#include <cstdint>

#include "harness/files.h"
#include "harness/hosting/jobs/rehearsal.h"
#include "harness/outcome.h"

namespace ptxemu::harness {

// Writes `directory`/launch-NUMBER.json. What it names is in `directory`/data, once for all launches.
// Throws isa::Error.
void capture_launch(Rehearsal& rehearsal, KernelVersions& kernel, const emulator::Launch& launch,
                    const emulator::LaunchOptions& options, const Path& directory, std::uint64_t number,
                    Warnings& warnings);

}  // namespace ptxemu::harness
