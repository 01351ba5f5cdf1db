// Module::sweep, Module::profile and Module::trace.
#include "api/binding.h"
#include "api/boundary.h"
#include "api/module_state.h"
#include "jobs/profile.h"
#include "jobs/sweep.h"
#include "jobs/trace.h"
#include "traces/profile/formats.h"

namespace ptxemu {
namespace {

workload::RunOptions run_options(const api::ModuleState& module, const AllocateOptions& allocation) {
  return {.architecture = module.choice, .allocation = api::job_options(allocation)};
}

traces::Selection selection_of(const std::vector<std::uint64_t>& numbers) {
  traces::Selection selection;
  for (const std::uint64_t number : numbers) selection.ranges.push_back({number, number});
  return selection;
}

traces::Filter filter_of(const Filter& only) {
  return {only.kernels, selection_of(only.blocks), selection_of(only.warps)};
}

}  // namespace

Sweep Module::sweep(const std::vector<Launch>& launches, const SweepOptions& options) const {
  return api::guarded([&] {
    const api::Binding binding(state_->runnable.module, launches, options.variables);
    support::Warnings warnings;
    const jobs::SweepResult result = jobs::sweep(
        binding.workload(), {.run = run_options(*state_, options.allocation), .caps = options.caps}, warnings);
    if (result.failure) throw support::Error(result.failure->diagnostic);
    Sweep sweep{.warnings = api::texts_of(warnings)};
    for (const jobs::SweepRow& row : result.rows) {
      sweep.rows.push_back({row.allocation.kernel, row.cap, row.allocation.registers, row.blocks_per_sm, row.occupancy,
                            row.counters.warp_instructions, row.spill_load_bytes(), row.spill_store_bytes()});
    }
    return sweep;
  });
}

Profile Module::profile(const std::vector<Launch>& launches, const ProfileOptions& options) const {
  return api::guarded([&] {
    const api::Binding binding(state_->runnable.module, launches, options.variables);
    support::Warnings warnings;
    const jobs::ProfileResult result = jobs::profile(binding.workload(),
                                                     {.run = run_options(*state_, options.allocation),
                                                      .filter = filter_of(options.only),
                                                      .outputs = options.outputs},
                                                     warnings);
    api::throw_if_faulted(result.run.execution);
    return Profile{traces::to_json(result.profile), api::texts_of(warnings)};
  });
}

RunResult Module::trace(const std::vector<Launch>& launches, const std::filesystem::path& output,
                        const TraceOptions& options) const {
  return api::guarded([&] {
    const api::Binding binding(state_->runnable.module, launches, options.variables);
    support::Warnings warnings;
    const jobs::TraceResult result = jobs::trace(
        binding.workload(),
        {output, options.memory, filter_of(options.only), options.values, options.predicates, options.uniform},
        run_options(*state_, options.allocation), warnings);
    api::throw_if_faulted(result.run.execution);
    return api::result_of(result.run.execution, warnings);
  });
}

}  // namespace ptxemu
