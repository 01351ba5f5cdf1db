#include "verify/device_runner.h"

#include <fmt/core.h>

#include <map>
#include <string>
#include <utility>

#include "isa/runnable_module.h"
#include "memory/generic_addresses.h"
#include "support/diagnostic.h"
#include "workload/device.h"
#include "workload/machine_code.h"
#include "workload/workload.h"

namespace ptxemu::verify {

namespace {

class DeviceRun final : public Run {
 public:
  DeviceRun(const workload::Workload& workload, const isa::RunnableModule& runnable, memory::AddressWidth width,
            const emulator::LoadOptions& options, const ExtraMemory& extra)
      : runnable_(runnable),
        device_(workload, runnable, width, options),
        extra_(extra ? extra(device_.memory()) : nullptr) {}

  const isa::RunnableModule& runnable() const override { return runnable_; }
  void execute(const workload::Device::Plan& plan, workload::Sanitizing sanitizing) override {
    device_.run(plan, sanitizing);
  }
  const workload::Execution& execution() const override { return device_.execution(); }
  std::vector<workload::NamedArray> arrays() const override { return device_.arrays(); }
  const support::Warnings& warnings() const { return device_.warnings(); }

 private:
  const isa::RunnableModule& runnable_;
  workload::Device device_;
  std::shared_ptr<void> extra_;
};

}  // namespace

std::unique_ptr<Run> DeviceRunner::original(const Conditions& conditions) {
  auto run = std::make_unique<DeviceRun>(workloads_.original, pair_.original_with(conditions.arithmetic), pair_.width(),
                                         emulator::LoadOptions{.stress = conditions.stress}, extra_);
  if (!has_warned_) {
    has_warned_ = true;
    warnings_.insert(warnings_.end(), run->warnings().begin(), run->warnings().end());
  }
  return run;
}

std::unique_ptr<Run> DeviceRunner::rewrite(const RunMode& mode, const Conditions& conditions) {
  const emulator::LoadOptions options{.ignore_allocation = mode.as_ordinary_ptx, .stress = conditions.stress};
  return std::make_unique<DeviceRun>(workloads_.rewrite, pair_.rewrite_variants[conditions.arithmetic], pair_.width(),
                                     options, extra_);
}

std::vector<workload::NamedArray> DeviceRunner::initial_arrays() {
  if (!untouched_) untouched_.emplace(workloads_.original, pair_.original, pair_.width());
  return untouched_->arrays();
}

std::vector<workload::NamedArray> DeviceRunner::counterparts(const Run& original, const Run& other) {
  std::map<std::pair<workload::NamedArray::Kind, std::string>, workload::NamedArray> theirs;
  for (const workload::NamedArray& array : other.arrays()) theirs[{array.kind, array.name}] = array;
  std::vector<workload::NamedArray> arrays = original.arrays();
  for (workload::NamedArray& array : arrays) {
    std::span<const std::byte>& bytes = array.contents.bytes;
    const auto found = theirs.find({array.kind, array.name});
    if (found == theirs.end()) {
      // A rewrite may drop a variable, but only one that the original leaves as it was.
      const std::vector<workload::NamedArray> initial = initial_arrays();
      const auto first = std::ranges::find(initial, array.name, &workload::NamedArray::name);
      if (first != initial.end()) bytes = first->contents.bytes;
      array.address = 0;
    } else if (!array.is_buffer() &&
               (original.runnable().module.is_machine_code || other.runnable().module.is_machine_code) &&
               workload::holds_functions(original.runnable().module, array.name)) {
      array.address = found->second.address;
    } else if (found->second.contents.bytes.size() == bytes.size()) {
      bytes = found->second.contents.bytes;
      array.address = found->second.address;
    } else {
      throw support::Error(support::ErrorKind::invalid_launch,
                           fmt::format("the variable '{}' has {} bytes in the original, but {} in the rewrite",
                                       array.name, bytes.size(), found->second.contents.bytes.size()));
    }
  }
  return arrays;
}

}  // namespace ptxemu::verify
