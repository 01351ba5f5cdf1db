// Runs a workload on either side of a pair of modules, each time on a fresh device.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "support/diagnostic.h"
#include "verify/module_pair.h"
#include "verify/runner.h"
#include "workload/device.h"
#include "workload/workload.h"

namespace ptxemu::verify {

class DeviceRunner final : public Runner {
 public:
  // The arguments must outlive the runner. `warnings` gets the warnings from the first setup of the original.
  DeviceRunner(const workload::Workload& workload, const ModulePair& pair, support::Warnings& warnings)
      : workload_(workload), pair_(pair), warnings_(warnings) {}

  std::vector<RunMode> modes() const override { return pair_.modes(); }
  std::unique_ptr<Run> original() override;
  std::unique_ptr<Run> rewrite(const RunMode& mode) override;
  std::vector<workload::NamedArray> counterparts(const Run& original, const Run& other) override;
  bool is_concurrent() const override { return true; }

 private:
  const workload::Workload& workload_;
  const ModulePair& pair_;
  support::Warnings& warnings_;
  bool has_warned_ = false;
  // The original's memory before any launch, set up on first use.
  std::optional<workload::Device> untouched_;
};

}  // namespace ptxemu::verify
