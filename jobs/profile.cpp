// Runs a workload under the profiler, and sweeps its caps.
#include "jobs/profile.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <deque>

#include "isa/instruction.h"
#include "isa/runnable_module.h"
#include "jobs/json.h"
#include "jobs/sweep.h"
#include "jobs/trace.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/progress.h"
#include "support/stop_token.h"
#include "traces/profile/formats.h"
#include "traces/profile/profiler.h"
#include "workload/buffer_files.h"
#include "workload/modules.h"
#include "workload/run_options.h"
#include "workload/workload.h"

namespace ptxemu::jobs {
namespace {

// The sweep's own caps are those where occupancy changes. These further caps show where spills begin.
SweepOptions sweep_around(const workload::RunOptions& run) {
  SweepOptions options{.run = run, .further_caps = {24, 32, 48, 64, 96, 128}};
  // ptxas takes no lower cap than 24.
  if (!run.allocation.by_ptxas) options.further_caps.push_back(16);
  if (run.allocation.cap) options.further_caps.push_back(*run.allocation.cap);
  for (const auto& [kernel, cap] : run.allocation.kernel_caps) options.further_caps.push_back(cap);
  options.run.allocation.kernel_caps.clear();
  return options;
}

void add_caps(traces::Profile& profile, const workload::Workload& workload, const workload::RunOptions& run,
              support::Warnings& warnings) {
  support::Warnings of_other_caps;
  const SweepResult result = sweep(workload, sweep_around(run), of_other_caps);
  support::check_for_stop();
  if (result.failure) {
    warnings.push_back(result.failure->diagnostic);
    warnings.back().message.insert(0, "the sweep stopped ");
  }
  for (const SweepRow& row : result.rows) {
    const auto kernel = std::ranges::find(profile.kernels, row.allocation.kernel, &traces::KernelProfile::kernel);
    if (kernel == profile.kernels.end()) continue;
    kernel->caps.push_back({row.cap, row.allocation.registers, row.blocks_per_sm, row.occupancy, row.spill_load_bytes(),
                            row.spill_store_bytes()});
  }
}

}  // namespace

ProfileResult profile(const workload::Workload& workload, const ProfileOptions& options, support::Warnings& warnings) {
  // The outputs are opened first, so that a bad name fails before the run.
  std::deque<support::OutputFile> files;
  for (const support::Path& output : options.outputs) {
    traces::check_profile_name(output);
    files.emplace_back(output, options.run.inputs(workload), support::FileKind::profile);
  }
  const workload::BufferFiles buffer_files = options.run.buffer_files(workload);
  const isa::RunnableModule runnable = allocated_module(workload, options.run, warnings);
  require_launched(options.filter, workload, runnable.module);
  traces::Profiler profiler(options.filter);
  const auto plan = [&](std::size_t index) {
    auto launch = options.run.launch_options(workload::architecture_of(runnable.module, options.run.architecture));
    const isa::FunctionId kernel = workload::find_kernel(runnable.module, workload.launches[index].kernel);
    if (options.filter.admits_kernel(runnable.module.functions[kernel].name)) {
      launch.observers.push_back(
          &profiler.watch(runnable, kernel, options.run.architecture.for_target(runnable.module.sm())));
    } else {
      // Only an observed launch is repeatable on several threads, and later launches may read what this one writes.
      launch.threads = 1;
    }
    return launch;
  };

  ProfileResult result{.run = run(workload, runnable, plan, options.run.sanitize, buffer_files, warnings)};
  support::check_for_stop();
  result.profile = profiler.finish();
  const auto& fault = result.run.execution.fault;
  const auto is_empty = [](const traces::KernelProfile& kernel) { return kernel.totals.warp_instructions == 0; };
  if (fault) {
    result.profile.fault = fault->message;
  } else if (!options.filter.admits_all() && std::ranges::all_of(result.profile.kernels, is_empty)) {
    warnings.push_back({.kind = support::ErrorKind::usage, .message = "the filters leave nothing to profile"});
  }
  const auto is_page = [](const support::Path& output) { return boost::iends_with(output.string(), ".html"); };
  if (options.with_sweep && std::ranges::any_of(options.outputs, is_page) && runnable.allocated_from &&
      !result.run.failure) {
    add_caps(result.profile, workload, options.run, warnings);
  }
  std::vector<support::OutputFile*> written;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const support::Activity writing("writing " + options.outputs[index].string());
    files[index].write(traces::format_profile(result.profile, options.outputs[index]));
    written.push_back(&files[index]);
  }
  support::OutputFile::commit_together(written);
  return result;
}

Json json_of(const ProfileResult& result) {
  Json keys = json_of(result.run);
  keys.update(traces::json_of(result.profile));
  return keys;
}

}  // namespace ptxemu::jobs
