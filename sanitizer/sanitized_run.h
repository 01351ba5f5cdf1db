// Runs launches under the sanitizer, and may turn a finding into a fault.
#pragma once

#include <vector>

#include "emulator/run.h"
#include "sanitizer/sanitizer.h"

namespace ptxemu::sanitizer {

struct Policy {
  // The first finding becomes the fault. Any other fault came later, and may be caused by it.
  bool faults = true;
  bool strong_accesses = false;  // as in Checks
};

// One instance serves the launches on one device, up to the first that faults.
class SanitizedRun {
 public:
  explicit SanitizedRun(Policy policy = {});

  emulator::LaunchResult run(emulator::LoadedModule& module, const emulator::Launch& launch,
                             emulator::LaunchOptions options);
  // These are of the latest launch.
  const std::vector<Finding>& findings() const { return findings_; }
  const std::vector<Finding>& unordered() const { return unordered_; }

 private:
  Policy policy_;
  Sanitizer sanitizer_;
  std::vector<Finding> findings_;
  std::vector<Finding> unordered_;
};

}  // namespace ptxemu::sanitizer
