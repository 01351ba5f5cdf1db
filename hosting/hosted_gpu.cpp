#include "hosting/hosted_gpu.h"

#include <fmt/format.h>

#include <map>

#include "hosting/exec_settings.h"
#include "hosting/launcher.h"
#include "hosting/module_on_device.h"
#include "isa/containers/images.h"
#include "isa/containers/linker.h"
#include "isa/module.h"
#include "isa/types.h"
#include "memory/address_space.h"
#include "sanitizer/sanitizer.h"
#include "support/floating_point.h"

namespace ptxemu::hosting {

struct HostedGpu::State {
  explicit State(const ExecSettings& settings) : context(settings), launcher(context) {}

  std::string next_name(std::string_view stem) { return fmt::format("{}_{}", stem, buffers_made++); }

  memory::Allocation keep(memory::Allocation buffer) {
    buffer_sizes[buffer.address] = buffer.size;
    return buffer;
  }

  HostedContext context;
  Launcher launcher;
  std::uint64_t buffers_made = 0;
  std::map<std::uint64_t, std::uint64_t> buffer_sizes;  // by address
  std::map<const HostedModule*, std::unique_ptr<ModuleOnDevice>> modules;
};

HostedGpu::HostedGpu() : HostedGpu(settings_from_environment()) {}

HostedGpu::HostedGpu(const ExecSettings& settings) : state_(std::make_unique<State>(settings)) {}

HostedGpu::~HostedGpu() = default;

const isa::Architecture& HostedGpu::architecture() const { return state_->context.gpu.architecture; }

memory::DeviceMemory& HostedGpu::memory() { return state_->context.memory.device(); }

memory::Allocation HostedGpu::allocate(std::string_view name, std::uint64_t size, MemoryKind kind) {
  if (kind == MemoryKind::host_visible) {
    return state_->keep(state_->context.memory.allocate_host_visible(state_->next_name(name), size));
  }
  memory::Allocation buffer = state_->keep(memory().allocate(state_->next_name(name), size, allocation_alignment));
  if (sanitizer::Sanitizer* sanitizer = state_->launcher.sanitizer()) sanitizer->mark_unwritten(buffer.address, size);
  return buffer;
}

memory::Allocation HostedGpu::register_host(std::string_view name, std::span<std::byte> bytes) {
  return state_->keep(memory().map(state_->next_name(name), bytes));
}

bool HostedGpu::release(std::uint64_t address) {
  const auto buffer = state_->buffer_sizes.extract(address);
  if (!buffer) return false;
  note_written(address, buffer.mapped());
  state_->context.memory.release(isa::Space::global, address);
  return true;
}

std::optional<memory::Allocation> HostedGpu::find(std::uint64_t address, std::uint64_t length) const {
  return state_->context.memory.find(address, length);
}

void HostedGpu::note_written(std::uint64_t address, std::uint64_t length) {
  if (sanitizer::Sanitizer* sanitizer = state_->launcher.sanitizer()) sanitizer->mark_written(address, length);
}

void HostedGpu::note_copied(std::uint64_t to, std::uint64_t from, std::uint64_t length) {
  if (sanitizer::Sanitizer* sanitizer = state_->launcher.sanitizer()) sanitizer->copy_state(to, from, length);
}

bool HostedGpu::prefers_machine_code() const { return state_->context.settings.gpu.prefers_machine_code; }

bool HostedGpu::checks_streams() const { return state_->context.settings.sanitize; }

std::vector<support::Diagnostic> HostedGpu::check_work(sanitizer::StreamWork work) {
  return state_->launcher.check_work(std::move(work));
}

void HostedGpu::note_awaited(const sanitizer::WorkClock& clock) { state_->launcher.stream_races().retire(clock); }
void HostedGpu::note_all_awaited() { state_->launcher.stream_races().retire_all(); }

void HostedGpu::note_fault(support::Diagnostic fault) {
  state_->launcher.amend_report([&](ProcessReport& report) {
    if (!report.fault) report.fault = std::move(fault);
  });
}

void HostedGpu::note_unfetched_refusal(bool is_unfetched) {
  state_->launcher.amend_report([&](ProcessReport& report) { report.unfetched_refusals += is_unfetched ? 1 : -1; });
}

void HostedGpu::note_foreign_runtime(support::Path file) {
  state_->launcher.amend_report([&](ProcessReport& report) { report.foreign_runtimes.insert(std::move(file)); });
}

HostedModule& HostedGpu::load(std::string name, std::vector<std::string_view> images,
                              std::optional<std::uint32_t> register_cap) {
  auto module = std::make_unique<ModuleOnDevice>(state_->context, std::move(name), std::move(images), register_cap);
  const HostedModule* const key = module.get();
  return *(state_->modules[key] = std::move(module));
}

void HostedGpu::unload(HostedModule& module) { state_->modules.erase(&module); }

std::string HostedGpu::link(std::span<const std::string_view> images, std::optional<std::uint32_t> register_cap) const {
  const support::DefaultFloatingPoint environment;
  const isa::Module module = isa::load_images("the linked module", images, architecture().sm);
  if (const std::vector<std::string> names = isa::undefined_names(module); !names.empty()) {
    throw support::Error(support::ErrorKind::invalid_ptx,
                         fmt::format("none of the linked modules defines {}", fmt::join(names, ", ")));
  }
  if (!register_cap) register_cap = isa::register_cap_of(images, architecture().sm);
  return module.source->text + (register_cap ? fmt::format("\n// -maxrregcount={}", *register_cap) : "");
}

HostedOutcome HostedGpu::launch(HostedKernel& kernel, HostedLaunch launch) {
  const support::DefaultFloatingPoint environment;
  return state_->launcher.launch(kernel.versions(), std::move(launch));
}

void HostedGpu::finish() {
  const support::DefaultFloatingPoint environment;
  state_->launcher.finish();
}

}  // namespace ptxemu::hosting
