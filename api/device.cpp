// A Device: memory and loaded modules that outlast a call.
#include <fmt/core.h>

#include <chrono>
#include <map>
#include <mutex>

#include "api/binding.h"
#include "api/boundary.h"
#include "api/module_state.h"
#include "emulator/loaded_module.h"
#include "memory/device_memory.h"

namespace ptxemu {

struct api::DeviceState {
  std::timed_mutex mutex;
  memory::DeviceMemory memory{memory::AddressWidth::wide};
  KeptBuffers kept;
  // What each holds on to, so that a temporary lasts.
  std::map<std::uintptr_t, Argument> owners;
  std::map<std::shared_ptr<const ModuleState>, emulator::LoadedModule> modules;
};

namespace {

[[noreturn]] void fail(std::string message, std::string hint = {}) {
  throw support::Error(support::ErrorKind::usage, std::move(message), std::move(hint));
}

template <class Job>
auto locked(api::DeviceState& device, Job job) {
  return api::guarded([&] {
    std::unique_lock lock(device.mutex, std::defer_lock);
    while (!lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(10)))
      support::check_for_stop();
    return job();
  });
}

}  // namespace

Device::Device() : state_(api::guarded([] { return std::make_shared<api::DeviceState>(); })) {}

std::uint64_t Device::keep(const Argument& buffer) {
  return locked(*state_, [&] {
    const api::View view = api::Binding::view_of(buffer, fmt::format("kept{}", state_->kept.size()));
    if (!view.is_writable || view.bytes.empty())
      fail("only a buffer that can be written, and is not empty, can be kept");
    state_->memory.map(view.name, view.writable());
    state_->kept.emplace(view.start(), view);
    state_->owners.emplace(view.start(), buffer);
    return view.start();
  });
}

void Device::release(std::uint64_t address) {
  locked(*state_, [&] {
    if (state_->kept.erase(address) == 0) fail(fmt::format("no kept buffer starts at {:#x}", address));
    state_->memory.release(isa::Space::global, address);
    state_->owners.erase(address);
  });
}

RunResult Device::run(const Module& module, const std::vector<Launch>& launches, const RunOptions& options) {
  return locked(*state_, [&] {
    const isa::RunnableModule& runnable = module.state_->runnable;
    if (memory::address_width_of(runnable.module) != memory::AddressWidth::wide)
      fail("a device needs a module with 64-bit pointers", "the module's own run() takes any");
    emulator::LoadedModule& loaded =
        state_->modules.try_emplace(module.state_, runnable.module, state_->memory).first->second;
    const api::Binding binding(runnable.module, launches, options.variables, {.kept = &state_->kept, .in_place = true});
    workload::Device device(binding.workload(), runnable, loaded);
    return api::run_on(device, *module.state_, binding, launches, options);
  });
}

Verdict Device::verify(const Module& original, const Module& rewrite, const std::vector<Launch>& launches,
                       const VerifyOptions& options) const {
  return locked(*state_,
                [&] { return api::judge(*original.state_, *rewrite.state_, launches, options, &state_->kept); });
}

}  // namespace ptxemu
