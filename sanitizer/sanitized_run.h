// Running launches under the sanitizer, so that a finding is a fault.
#pragma once

#include <vector>

#include "emulator/run.h"
#include "sanitizer/sanitizer.h"

namespace ptxemu::sanitizer {

// For the launches of one device, up to the first that faults.
class SanitizedRun {
 public:
  // As emulator::run, but the first finding is the fault. Any other fault came later, and may be the finding's doing.
  emulator::LaunchResult run(emulator::LoadedModule& module, const emulator::Launch& launch,
                             emulator::LaunchOptions options);
  // Those of the latest launch.
  const std::vector<Finding>& findings() const { return findings_; }

 private:
  // Enough for other findings to come to light, and about a second.
  static constexpr std::uint64_t instructions_after_finding = 1 << 21;

  Sanitizer sanitizer_{instructions_after_finding};
  std::vector<Finding> findings_;
};

}  // namespace ptxemu::sanitizer
