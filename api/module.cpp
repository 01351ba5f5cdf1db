// Making a Module: by loading one, or by allocating another.
#include <utility>

#include "allocator/allocate.h"
#include "api/binding.h"
#include "api/boundary.h"
#include "api/module_state.h"
#include "isa/architecture.h"
#include "isa/instruction.h"
#include "isa/module.h"
#include "isa/validation/validator.h"
#include "support/diagnostic.h"
#include "workload/allocation.h"
#include "workload/footprint.h"
#include "workload/gpu_choice.h"
#include "workload/modules.h"
#include "workload/workload.h"

namespace ptxemu {
namespace {

workload::GpuChoice choice_in(const LoadOptions& options) {
  workload::GpuChoice choice(options.architecture.empty() ? nullptr : &isa::architecture_named(options.architecture));
  choice.prefers_machine_code = options.machine_code;
  return choice;
}

KernelAllocation summary_of(const allocator::KernelReport& report) {
  KernelAllocation summary{.kernel = report.kernel, .registers = report.registers, .max_live = report.max_live};
  for (const allocator::SpilledValue& value : report.spilled) summary.spilled.push_back(value.register_name);
  return summary;
}

}  // namespace

workload::AllocationOptions api::job_options(const AllocateOptions& options) {
  return {
      .algorithm = options.allocator == Allocator::ssa ? allocator::Algorithm::ssa : allocator::Algorithm::linear_scan,
      .by_ptxas = options.allocator == Allocator::ptxas,
      .spill_to = options.spill_to == SpillSpace::local ? allocator::SpillSpace::local : allocator::SpillSpace::shared,
      .cap = options.max_registers};
}

std::string_view version() { return PTXEMU_VERSION; }

Gpu gpu_named(std::string_view architecture) {
  return api::guarded([&] {
    const isa::Architecture& gpu = isa::architecture_named(architecture);
    return Gpu{gpu.sm,           gpu.sm_count,      gpu.registers_per_sm,
               gpu.warps_per_sm, gpu.shared_per_sm, gpu.max_shared_per_block};
  });
}

Module::Module(api::ModuleState state) : state_(std::make_shared<api::ModuleState>(std::move(state))) {}

Module Module::from_text(std::string ptx, std::string name, const LoadOptions& options) {
  return api::guarded([&] {
    api::ModuleState state{.choice = choice_in(options)};
    workload::require_room_to_parse(name, ptx.size());
    state.runnable.module = isa::load({.file = std::move(name), .text = std::move(ptx)});
    workload::require_code_as_chosen(state.choice, {&state.runnable.module});
    state.warnings = state.runnable.module.warnings;
    return Module(std::move(state));
  });
}

Module Module::from_file(const std::filesystem::path& path, const LoadOptions& options) {
  return api::guarded([&] {
    api::ModuleState state{.choice = choice_in(options)};
    state.runnable.module = workload::read_module(path, state.warnings, state.choice);
    workload::require_code_as_chosen(state.choice, {&state.runnable.module});
    return Module(std::move(state));
  });
}

const std::string& Module::text() const { return state_->runnable.module.source->text; }

std::string_view Module::cubin() const {
  const auto& bytes = state_->runnable.module.cubin;
  return bytes ? std::string_view(*bytes) : std::string_view();
}

std::vector<std::string> Module::kernels() const {
  const isa::Module& module = state_->runnable.module;
  std::vector<std::string> names;
  for (const isa::FunctionId kernel : workload::kernels_of(module)) names.push_back(module.functions[kernel].name);
  return names;
}

std::vector<std::string> Module::warnings() const { return api::texts_of(state_->warnings); }

Allocation Module::allocate(const AllocateOptions& options, const std::vector<Launch>& launches) const {
  return api::guarded([&] {
    const isa::Module& module = state_->runnable.module;
    workload::Workload workload;
    for (const Launch& launch : launches) workload.launches.push_back(api::without_arguments(launch));
    support::Warnings warnings;
    workload::AllocatedModule allocated =
        workload::allocate(module, api::job_options(options), state_->gpu().architecture,
                           workload::block_sizes_in(workload, module), warnings);
    Allocation allocation{Module({std::move(allocated.runnable), state_->choice, std::move(warnings)})};
    for (const allocator::KernelReport& report : allocated.kernels) allocation.kernels.push_back(summary_of(report));
    return allocation;
  });
}

}  // namespace ptxemu
