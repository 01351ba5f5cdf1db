// What a hosted program may ask about a kernel.
#include "hosting/hosted_module.h"

#include <algorithm>

#include "emulator/loaded_module.h"
#include "hosting/kernel_versions.h"
#include "hosting/module_on_device.h"
#include "isa/architecture.h"
#include "isa/instruction.h"
#include "isa/types.h"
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

  const workload::RegisterUse use = workload::register_use(module, versions.id());
  const std::uint32_t allowed = isa::max_registers_for(gpu, threads);
  const std::uint32_t wanted = std::max(1U, use.allocated.value_or(use.max_live.value_or(allowed)));
  KernelAttributes attributes{
      .registers = std::min({wanted, allowed, versions.cap().value_or(allowed), tuning.maxnreg.value_or(allowed)}),
      .max_threads_per_block = threads,
      .static_shared_bytes = emulator::static_shared_bytes(module, versions.module().calls(), versions.id()),
      .constant_bytes = bytes_in(module.variables, isa::Space::constant),
      .target_sm = module.sm()};
  for (const isa::FunctionId id : versions.module().calls().reachable_from(versions.id())) {
    attributes.local_bytes += bytes_in(module.functions[id].variables, isa::Space::local);
  }
  return attributes;
}

}  // namespace

HostedKernel::HostedKernel(ModuleOnDevice& module, isa::FunctionId id)
    : versions_(std::make_unique<KernelVersions>(module, id)) {
  std::uint64_t end = 0;
  for (const isa::Parameter parameter : function().parameters) {
    const isa::Variable& variable = function().variables[parameter.index];
    parameters_.push_back({isa::round_up(end, variable.alignment()), variable.size()});
    end = parameters_.back().offset + variable.size();
  }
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

}  // namespace ptxemu::hosting
