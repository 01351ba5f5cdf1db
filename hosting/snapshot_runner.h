// Runs one of a program's launches before and after allocation, each time from a snapshot of its memory.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "emulator/machine/launch.h"
#include "hosting/hosted_gpu.h"
#include "hosting/kernel_versions.h"
#include "hosting/memory_snapshot.h"
#include "verify/runner.h"
#include "workload/device.h"

namespace ptxemu::hosting {

// One launch of a program. `launch` is `request` as the emulator takes it.
struct PendingLaunch {
  KernelVersions& kernel;
  const HostedLaunch& request;
  const emulator::Launch& launch;
  std::uint64_t number = 0;
};

// The kernel is allocated when a run of the rewrite first needs it. Its runs cannot be sanitized, since a snapshot does
// not know which bytes were written.
class SnapshotRunner final : public verify::Runner {
 public:
  SnapshotRunner(MemorySnapshot& snapshot, const PendingLaunch& launch) : snapshot_(snapshot), launch_(launch) {}

  std::vector<verify::RunMode> modes() const override;
  std::unique_ptr<verify::Run> original(const verify::Conditions& conditions) override;
  std::unique_ptr<verify::Run> rewrite(const verify::RunMode& mode, const verify::Conditions& conditions) override;
  std::vector<workload::NamedArray> counterparts(const verify::Run& original, const verify::Run& other) override;
  bool is_concurrent() const override { return false; }

 private:
  MemorySnapshot& snapshot_;
  PendingLaunch launch_;
};

}  // namespace ptxemu::hosting
