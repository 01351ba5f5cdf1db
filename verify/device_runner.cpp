#include "verify/device_runner.h"

#include <fmt/core.h>

#include <map>
#include <string>
#include <utility>

#include "isa/runnable_module.h"
#include "memory/generic_addresses.h"
#include "support/diagnostic.h"
#include "workload/device.h"
#include "workload/workload.h"

namespace ptxemu::verify {

namespace {

class DeviceRun final : public Run {
 public:
  DeviceRun(const workload::Workload& workload, const isa::RunnableModule& runnable, memory::AddressWidth width,
            bool as_ordinary_ptx)
      : runnable_(runnable), device_(workload, runnable, width, {.ignore_allocation = as_ordinary_ptx}) {}

  const isa::RunnableModule& runnable() const override { return runnable_; }
  void execute(const workload::Device::Plan& plan, bool sanitize) override { device_.run(plan, sanitize); }
  const workload::Execution& execution() const override { return device_.execution(); }
  std::vector<workload::NamedArray> arrays() const override { return device_.arrays(); }
  const support::Warnings& warnings() const { return device_.warnings(); }

 private:
  const isa::RunnableModule& runnable_;
  workload::Device device_;
};

}  // namespace

std::unique_ptr<Run> DeviceRunner::original() {
  auto run = std::make_unique<DeviceRun>(workload_, pair_.original, pair_.width(), false);
  if (!std::exchange(has_warned_, true))
    warnings_.insert(warnings_.end(), run->warnings().begin(), run->warnings().end());
  return run;
}

std::unique_ptr<Run> DeviceRunner::rewrite(const RunMode& mode) {
  return std::make_unique<DeviceRun>(workload_, pair_.rewrite, pair_.width(), mode.as_ordinary_ptx);
}

std::vector<workload::NamedArray> DeviceRunner::counterparts(const Run& original, const Run& other) {
  std::map<std::pair<workload::NamedArray::Kind, std::string>, workload::NamedArray> theirs;
  for (const workload::NamedArray& array : other.arrays()) theirs[{array.kind, array.name}] = array;
  std::vector<workload::NamedArray> arrays = original.arrays();
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    std::span<const std::byte>& bytes = arrays[i].contents.bytes;
    const auto found = theirs.find({arrays[i].kind, arrays[i].name});
    if (found == theirs.end()) {
      // A rewrite may drop a variable, but only one that the original leaves as it was.
      if (!untouched_) untouched_.emplace(workload_, pair_.original, pair_.width());
      bytes = untouched_->arrays()[i].contents.bytes;
      arrays[i].address = 0;
    } else if (found->second.contents.bytes.size() == bytes.size()) {
      bytes = found->second.contents.bytes;
      arrays[i].address = found->second.address;
    } else {
      throw support::Error(support::ErrorKind::invalid_launch,
                           fmt::format("the variable '{}' has {} bytes in the original, but {} in the rewrite",
                                       arrays[i].name, bytes.size(), found->second.contents.bytes.size()));
    }
  }
  return arrays;
}

}  // namespace ptxemu::verify
