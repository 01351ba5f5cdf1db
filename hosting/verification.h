// `exec --verify`: whether one launch does the same before and after allocation.
#pragma once

#include <optional>

#include "emulator/machine/launch.h"
#include "hosting/memory_snapshot.h"
#include "hosting/snapshot_runner.h"
#include "workload/outcome.h"

namespace ptxemu::hosting {

// Returns nothing if the sides agree. Otherwise a mismatch, a reason why it is inconclusive, or the original's fault.
// Throws support::Error if the original cannot be launched.
std::optional<workload::Failure> verify_launch(MemorySnapshot& snapshot, const PendingLaunch& launch,
                                               const emulator::LaunchOptions& options, support::Warnings& warnings);

}  // namespace ptxemu::hosting
