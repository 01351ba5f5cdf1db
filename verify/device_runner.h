// Runs a workload on either side of a pair of modules, each time on a fresh device.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "support/diagnostic.h"
#include "verify/module_pair.h"
#include "verify/own_launches.h"
#include "verify/runner.h"
#include "workload/device.h"

namespace ptxemu::verify {

// Gives a device memory besides its buffers, for as long as the result lives. That memory is not compared.
using ExtraMemory = std::function<std::shared_ptr<void>(memory::DeviceMemory&)>;

class DeviceRunner final : public Runner {
 public:
  // The arguments must outlive the runner. `warnings` gets the warnings from the first setup of the original.
  DeviceRunner(const WorkloadPair& workloads, const ModulePair& pair, support::Warnings& warnings,
               ExtraMemory extra = {})
      : workloads_(workloads), pair_(pair), warnings_(warnings), extra_(std::move(extra)) {}

  std::vector<RunMode> modes() const override { return pair_.modes(); }
  std::unique_ptr<Run> original(const Conditions& conditions) override;
  std::unique_ptr<Run> rewrite(const RunMode& mode, const Conditions& conditions) override;
  bool are_launched_alike() const override { return workloads_.are_launched_alike(); }
  std::vector<workload::NamedArray> counterparts(const Run& original, const Run& other) override;
  bool is_concurrent() const override { return !extra_; }

  // The original's arrays before any launch.
  std::vector<workload::NamedArray> initial_arrays();

 private:
  const WorkloadPair& workloads_;
  const ModulePair& pair_;
  support::Warnings& warnings_;
  ExtraMemory extra_;
  bool has_warned_ = false;
  // It is set up on first use.
  std::optional<workload::Device> untouched_;
};

}  // namespace ptxemu::verify
