// What a hosted program may ask about a kernel.
#include "hosting/hosted_module.h"

#include <algorithm>

#include "emulator/loaded_module.h"
#include "hosting/kernel_versions.h"
#include "hosting/module_on_device.h"
#include "isa/architecture.h"
#include "isa/instruction.h"
#include "isa/machine_code.h"
#include "isa/types.h"
#include "workload/ptxas.h"
#include "workload/register_use.h"

namespace ptxemu::hosting {
namespace {

std::uint64_t bytes_in(const std::vector<isa::Variable>& variables, isa::Space space) {
  std::uint64_t bytes = 0;
  for (const isa::Variable& variable : variables) bytes += variable.space == space ? variable.size() : 0;
  return bytes;
}

KernelAttributes attributes_of(const KernelVersions& versions) {
  const isa::Module& module = versions.module().runnable().module;
  const isa::Architecture& gpu = versions.module().context().gpu.architecture;
  const isa::Tuning& tuning = versions.function().tuning;
  const isa::Dim3 largest = tuning.reqntid.value_or(tuning.maxntid.value_or(isa::Dim3{.x = ~0U}));
  const auto threads =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(largest.count(), gpu.max_threads_per_block()));

  KernelAttributes attributes{
      .max_threads_per_block = threads,
      .static_shared_bytes = emulator::static_shared_bytes(module, versions.module().calls(), versions.id()),
      .constant_bytes = bytes_in(module.variables, isa::Space::constant),
      .target_sm = module.sm()};
  for (const isa::FunctionId id : versions.module().calls().reachable_from(versions.id())) {
    attributes.local_bytes += bytes_in(module.functions[id].variables, isa::Space::local);
  }
  if (const auto& layout = versions.function().layout) attributes.local_bytes = layout->frame_bytes;
  return attributes;
}

// The most that the kernel's directives, or else the compiler's flags, let it have.
std::uint32_t most_registers(const KernelVersions& versions) {
  const isa::Architecture& gpu = versions.module().context().gpu.architecture;
  const isa::Tuning& tuning = versions.function().tuning;
  const std::optional<isa::Dim3> bound = tuning.reqntid ? tuning.reqntid : tuning.maxntid;
  std::uint32_t most = std::min(tuning.maxnreg.value_or(~0U), gpu.max_registers_per_thread);
  if (bound) {
    const auto threads =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(bound->count(), gpu.max_threads_per_block()));
    const std::uint32_t for_all_blocks = isa::max_registers_for(gpu, threads, tuning.minnctapersm.value_or(1));
    most = std::min(most, for_all_blocks != 0 ? for_all_blocks : isa::max_registers_for(gpu, threads));
  } else if (!tuning.maxnreg) {
    most = std::min(most, versions.module().register_cap().value_or(most));
  }
  return std::min(most, versions.cap().value_or(most));
}

// ptxas may do with fewer registers than are live at once, so an estimate gets the benefit of the doubt.
std::uint32_t lenient(std::uint32_t estimate, const isa::Architecture& gpu) {
  std::uint32_t threads = gpu.max_threads_per_block();
  while (threads > isa::warp_size && isa::resident_blocks(gpu, {threads, estimate * 3 / 4}) == 0)
    threads -= isa::warp_size;
  return std::min(estimate, isa::max_registers_for(gpu, threads));
}

}  // namespace

HostedKernel::HostedKernel(ModuleOnDevice& module, isa::FunctionId id)
    : versions_(std::make_unique<KernelVersions>(module, id)) {
  std::uint64_t end = 0;
  for (const isa::Parameter parameter : function().parameters) {
    const isa::Variable& variable = function().variables[parameter.index];
    const auto& layout = function().layout;
    const std::uint64_t offset = layout ? layout->parameters[parameters_.size()] - layout->parameters.front()
                                        : isa::round_up(end, variable.alignment());
    parameters_.push_back({offset, variable.size()});
    end = parameters_.back().offset + variable.size();
  }
  if (function().layout) estimate_ = registers_ = function().layout->registers;
}

HostedKernel::~HostedKernel() = default;

const isa::Module& HostedKernel::module() const { return versions_->module().runnable().module; }

isa::FunctionId HostedKernel::id() const { return versions_->id(); }

const isa::Function& HostedKernel::function() const { return versions_->function(); }

const KernelAttributes& HostedKernel::attributes() {
  const std::scoped_lock lock(mutex_);
  if (!attributes_) attributes_ = attributes_of(*versions_);
  return *attributes_;
}

std::uint32_t HostedKernel::estimated_registers() {
  if (!estimate_) {
    const workload::RegisterUse use = workload::register_use(module(), id());
    estimate_ = std::clamp(use.allocated.value_or(use.max_live.value_or(64)), 1U, most_registers(*versions_));
  }
  return *estimate_;
}

std::uint32_t HostedKernel::registers() {
  const std::scoped_lock lock(mutex_);
  if (registers_) return *registers_;
  const isa::Architecture& gpu = versions_->module().context().gpu.architecture;
  const std::optional<std::uint32_t> count =
      workload::registers_by_ptxas(module(), gpu, id(), versions_->module().register_cap());
  registers_ = count ? std::min(*count, most_registers(*versions_)) : lenient(estimated_registers(), gpu);
  return *registers_;
}

bool HostedKernel::has_registers_for(std::uint32_t threads) {
  const isa::Architecture& gpu = versions_->module().context().gpu.architecture;
  const auto fit = [&](std::uint32_t registers) { return isa::resident_blocks(gpu, {threads, registers}) > 0; };
  if (fit(gpu.max_registers_per_thread)) return true;
  {
    const std::scoped_lock lock(mutex_);
    if (threads <= roomy_block_) return true;
    // ptxas spends registers on scheduling, but not this many.
    if (fit(std::min(2 * estimated_registers() + 16, most_registers(*versions_)))) {
      roomy_block_ = threads;
      return true;
    }
  }
  return fit(registers());
}

}  // namespace ptxemu::hosting
