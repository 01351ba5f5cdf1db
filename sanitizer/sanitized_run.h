// Runs launches under the sanitizer, and turns a finding into a fault.
#pragma once

#include <vector>

#include "emulator/run.h"
#include "sanitizer/sanitizer.h"

namespace ptxemu::sanitizer {

// One instance serves the launches on one device, up to the first that faults.
class SanitizedRun {
 public:
  // Like emulator::run, but the first finding becomes the fault. Any other fault came later, and may be caused by it.
  emulator::LaunchResult run(emulator::LoadedModule& module, const emulator::Launch& launch,
                             emulator::LaunchOptions options);
  // The findings of the latest launch.
  const std::vector<Finding>& findings() const { return findings_; }

 private:
  // Running on for this long lets other findings appear, and takes about a second.
  static constexpr std::uint64_t instructions_after_finding = 1 << 21;

  Sanitizer sanitizer_{instructions_after_finding};
  std::vector<Finding> findings_;
};

}  // namespace ptxemu::sanitizer
