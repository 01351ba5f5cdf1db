#include "hosting/kernel_versions.h"

#include <fmt/core.h>

#include <algorithm>

#include "allocator/allocate.h"
#include "emulator/loaded_module.h"
#include "emulator/machine/launch.h"
#include "emulator/run.h"
#include "isa/architecture.h"
#include "isa/instruction.h"
#include "isa/kernel_slice.h"
#include "isa/mangled_names.h"
#include "isa/module.h"
#include "isa/polling.h"
#include "isa/runnable_module.h"
#include "support/diagnostic.h"
#include "support/floating_point.h"
#include "workload/allocation.h"

namespace ptxemu::hosting {

emulator::LaunchResult KernelVersion::run(const emulator::Launch& launch,
                                          const emulator::LaunchOptions& options) const {
  try {
    std::optional<emulator::Launch> renumbered;
    if (launch.kernel != kernel) renumbered.emplace(launch).kernel = kernel;
    emulator::LaunchResult result = emulator::run(loaded, renumbered ? *renumbered : launch, options);
    if (result.fault) result.fault = isa::in_users_terms(runnable, *std::move(result.fault));
    return result;
  } catch (const support::Error& error) {
    throw support::Error(isa::in_users_terms(runnable, error.diagnostic()));
  }
}

KernelVersions::KernelVersions(ModuleOnDevice& module, isa::FunctionId id)
    : module_(module), id_(id), cap_(module.context().settings.allocation.cap) {
  for (const auto& [name, cap] : module.context().settings.allocation.kernel_caps) {
    if (isa::match_of(function().name, name) != isa::NameMatch::none) cap_ = cap;
  }
  if (is_machine_code()) cap_.reset();
}

KernelVersions::~KernelVersions() {
  for (const auto& [terms, allocation] : allocations_) {
    if (allocation.physical) module_.release_own_variables(*allocation.physical);
  }
  for (const Allocated& code : compiled_) {
    if (code.physical) module_.release_own_variables(*code.physical);
  }
}

bool KernelVersions::polls() {
  std::call_once(looked_for_polling_, [this] { polls_ = isa::has_polling_loop(original().runnable.module, id_); });
  return polls_;
}

KernelVersion KernelVersions::original() {
  return is_machine_code() ? compiled() : KernelVersion{module_.runnable(), module_.loaded(), id_};
}

KernelVersion KernelVersions::compiled(bool fuses) {
  const std::scoped_lock lock(compiling_);
  Allocated& code = compiled_[fuses ? 1 : 0];
  if (!code.physical) {
    const support::DefaultFloatingPoint environment;
    code.runnable = {.module = module_.machine_code(fuses).with_kernels(std::array{function().name})};
    code.physical.emplace(code.runnable.module, module_.loaded().memory(),
                          emulator::LoadOptions{.sibling = &module_.loaded()});
  }
  return {code.runnable, *code.physical,
          is_machine_code() ? id_ : *code.runnable.module.find_function(function().name)};
}

KernelVersion KernelVersions::allocated(const HostedLaunch& launch) {
  if (is_machine_code() || module_.context().settings.allocation.by_ptxas) return compiled();
  Allocated& allocation = allocation_for(launch);
  if (!allocation.physical) {
    allocation.physical.emplace(allocation.runnable.module, module_.loaded().memory(),
                                emulator::LoadOptions{.sibling = &module_.loaded()});
  }
  return {allocation.runnable, *allocation.physical, id_};
}

KernelVersion KernelVersions::allocated_as_ordinary_ptx(const HostedLaunch& launch) {
  const KernelVersion physical = allocated(launch);
  std::optional<emulator::LoadedModule>& ordinary = allocation_for(launch).ordinary;
  if (!ordinary) {
    ordinary.emplace(physical.runnable.module, physical.loaded.memory(),
                     emulator::LoadOptions{.ignore_allocation = true, .sibling = &physical.loaded});
  }
  return {physical.runnable, *ordinary, id_};
}

KernelVersions::Terms KernelVersions::terms_for(const HostedLaunch& launch) const {
  const isa::Architecture& gpu = module_.context().gpu.architecture;
  // An invalid block size is clamped here, and reported by the launch itself.
  const auto threads =
      static_cast<std::uint32_t>(std::clamp<std::uint64_t>(launch.block.count(), 1, gpu.max_threads_per_block()));
  std::uint32_t allowed = isa::max_registers_for(gpu, threads);
  if (launch.cooperative) {
    // All of its blocks must still be resident at once.
    const std::uint64_t blocks =
        std::clamp<std::uint64_t>((launch.grid.count() + gpu.sm_count - 1) / gpu.sm_count, 1, gpu.blocks_per_sm);
    if (const std::uint32_t most = isa::max_registers_for(gpu, threads, blocks); most > 0) allowed = most;
  }
  const std::uint32_t cap = std::min(cap_.value_or(allowed), allowed);
  const bool spills_to_shared =
      module_.context().settings.allocation.spill_to == allocator::SpillSpace::shared && !launch.cooperative;
  return spills_to_shared ? Terms{cap, threads, launch.dynamic_shared} : Terms{cap};
}

KernelVersions::Allocated& KernelVersions::allocation_for(const HostedLaunch& launch) {
  const Terms terms = terms_for(launch);
  if (const auto found = allocations_.find(terms); found != allocations_.end()) return found->second;
  isa::RunnableModule runnable = allocate_on(terms);
  Allocated& allocation = allocations_[terms];
  allocation.runnable = std::move(runnable);
  return allocation;
}

isa::RunnableModule KernelVersions::allocate_on(Terms terms) const {
  HostedContext& context = module_.context();
  const isa::Module slice = isa::slice_for(module_.runnable().module, module_.calls(), id_);
  const auto allocate_to = [&](std::uint32_t cap) {
    const workload::AllocationOptions options{
        .algorithm = context.settings.allocation.algorithm,
        .spill_to = terms.threads > 0 ? allocator::SpillSpace::shared : allocator::SpillSpace::local,
        .cap = cap};
    const workload::BlockSizes blocks{{id_, {terms.threads, terms.dynamic_shared}}};
    return workload::allocate(slice, options, context.gpu.architecture, blocks, context.warnings).runnable;
  };
  try {
    return allocate_to(terms.cap);
  } catch (const allocator::CapError& error) {
    // One cap serves a whole program, so a kernel that cannot meet it should not stop the others.
    support::Diagnostic warning = error.diagnostic();
    warning.hint = fmt::format("it runs with a cap of {} instead", error.least_cap());
    context.warnings.push_back(std::move(warning));
    return allocate_to(error.least_cap());
  }
}

}  // namespace ptxemu::hosting
