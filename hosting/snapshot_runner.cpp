#include "hosting/snapshot_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "emulator/machine/launch.h"
#include "hosting/kernel_versions.h"
#include "isa/runnable_module.h"
#include "isa/types.h"
#include "memory/address_space.h"
#include "memory/typed_array.h"
#include "support/diagnostic.h"
#include "workload/device.h"

namespace ptxemu::hosting {

namespace {

using workload::NamedArray;

class SnapshotRun final : public verify::Run {
 public:
  SnapshotRun(MemorySnapshot& snapshot, const PendingLaunch& launch, std::function<KernelVersion()> version)
      : snapshot_(snapshot), launch_(launch), version_(std::move(version)) {}

  const isa::RunnableModule& runnable() const override { return version_().runnable; }

  void execute(const workload::Device::Plan& plan, workload::Sanitizing sanitizing) override {
    if (sanitizing) throw support::Error(support::ErrorKind::internal, "a run from a snapshot cannot be sanitized");
    diff_ = snapshot_.run(version_(), launch_.launch, plan(0));
    emulator::LaunchResult& result = diff_.result;
    execution_ = {.first_launch = launch_.number,
                  .launches = {{.blocks_per_sm = result.blocks_per_sm,
                                .counters = result.counters,
                                .output = std::move(result.output)}},
                  .fault = result.fault};
    const memory::AddressSpace& global = snapshot_.memory().global();
    for (const memory::Allocation& allocation : global.allocations())
      add(fmt::format("'{}'", allocation.name), allocation.address);
    for (const auto& [address, bytes] : diff_.written) {
      if (snapshot_.memory().heap().spans(address)) add("a block of the device's heap", address);
    }
    std::ranges::sort(arrays_, {}, &NamedArray::address);
  }

  const workload::Execution& execution() const override { return execution_; }
  // The arrays are sorted by address.
  std::vector<NamedArray> arrays() const override { return arrays_; }

 private:
  // Garbage in one byte of a number can reach its others, so memory is compared in words and not in bytes.
  void add(std::string name, std::uint64_t address) {
    std::span<const std::byte> bytes = snapshot_.words_before(address);
    if (const auto written = diff_.written.find(address); written != diff_.written.end()) {
      written->second.resize(isa::round_up(written->second.size(), sizeof(std::uint32_t)));
      bytes = written->second;
    }
    arrays_.push_back({std::move(name), NamedArray::Kind::untyped, {isa::Type::u32, bytes}, address});
  }

  MemorySnapshot& snapshot_;
  const PendingLaunch& launch_;
  std::function<KernelVersion()> version_;
  RunDiff diff_;
  workload::Execution execution_;
  std::vector<NamedArray> arrays_;
};

}  // namespace

std::vector<verify::RunMode> SnapshotRunner::modes() const {
  if (launch_.kernel.module().context().settings.allocation.by_ptxas) return {verify::compiled_mode};
  return verify::modes_of_allocated_code("after allocation");
}

std::unique_ptr<verify::Run> SnapshotRunner::original(const verify::Conditions& conditions) {
  return std::make_unique<SnapshotRun>(snapshot_, launch_, [this, fusion = conditions.arithmetic.fusion] {
    using verify::Fusion;
    return fusion >= Fusion::by_ptxas ? launch_.kernel.compiled(fusion == Fusion::by_ptxas) : launch_.kernel.original();
  });
}

std::unique_ptr<verify::Run> SnapshotRunner::rewrite(const verify::RunMode& mode, const verify::Conditions&) {
  return std::make_unique<SnapshotRun>(snapshot_, launch_, [this, as_ordinary_ptx = mode.as_ordinary_ptx] {
    return as_ordinary_ptx ? launch_.kernel.allocated_as_ordinary_ptx(launch_.request)
                           : launch_.kernel.allocated(launch_.request);
  });
}

std::vector<NamedArray> SnapshotRunner::counterparts(const verify::Run& original, const verify::Run& other) {
  const std::vector<NamedArray> theirs = other.arrays();
  std::vector<NamedArray> arrays = original.arrays();
  for (NamedArray& array : arrays) {
    const auto found = std::ranges::lower_bound(theirs, array.address, {}, &NamedArray::address);
    // If the heaps have different blocks, the pointers to them differ too, and show the mismatch. So a block without a
    // counterpart is compared with itself.
    if (found != theirs.end() && found->address == array.address &&
        found->contents.bytes.size() == array.contents.bytes.size())
      array = *found;
  }
  return arrays;
}

}  // namespace ptxemu::hosting
