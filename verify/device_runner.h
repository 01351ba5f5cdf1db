// Runs a workload on either side of a pair of modules, each time on a fresh device.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "verify/module_pair.h"
#include "verify/runner.h"

namespace ptxemu::verify {

class DeviceRunner final : public Runner {
 public:
  // All three must outlive it. `warnings` gets those from setting the original up, once.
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
  // The original's memory before any launch, once that is needed.
  std::optional<workload::Device> untouched_;
};

}  // namespace ptxemu::verify
