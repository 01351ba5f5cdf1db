// Runs a workload under the profiler, and sweeps its caps.
#include "harness/profile.h"

#include <algorithm>
#include <deque>

#include "harness/input/modules.h"
#include "harness/interruption.h"
#include "harness/profiling/profiler.h"
#include "harness/progress.h"
#include "harness/sweep.h"
#include "harness/trace.h"

namespace ptxemu::harness {
namespace {

// The sweep's own caps are those where occupancy changes. These show where spills begin.
SweepOptions sweep_around(const RunOptions& run) {
  SweepOptions options{.run = run, .further_caps = {16, 24, 32, 48, 64, 96, 128}};
  if (run.allocation.cap) options.further_caps.push_back(*run.allocation.cap);
  for (const auto& [kernel, cap] : run.allocation.kernel_caps) options.further_caps.push_back(cap);
  options.run.allocation.kernel_caps.clear();
  return options;
}

void add_caps(traces::Profile& profile, const Workload& workload, const RunOptions& run, Warnings& warnings) {
  Warnings of_other_caps;
  const SweepResult result = sweep(workload, sweep_around(run), of_other_caps);
  check_for_stop();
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

ProfileResult profile(const Workload& workload, const ProfileOptions& options, Warnings& warnings) {
  // Opened first, so that a bad name costs no run.
  std::deque<OutputFile> files;
  for (const Path& output : options.outputs) {
    check_profile_name(output);
    files.emplace_back(output, options.run.inputs(workload));
  }
  const BufferFiles buffer_files = options.run.buffer_files(workload);
  const Code code = allocated_code(workload, options.run, warnings);
  require_launched(options.filter, workload, code.module);
  Profiler profiler(options.run.architecture, options.filter);
  const auto plan = [&](std::size_t index) {
    auto launch = options.run.launch_options(architecture_of(code.module, options.run.architecture));
    launch.threads = 1;
    const isa::FunctionId kernel = find_kernel(code.module, workload.launches[index].kernel);
    if (is_selected(options.filter, code.module.functions[kernel].name)) {
      launch.observers.push_back(&profiler.watch(code, kernel));
    }
    return launch;
  };

  ProfileResult result{.run = run(workload, code, plan, buffer_files, warnings)};
  check_for_stop();
  result.profile = profiler.finish();
  const auto& fault = result.run.execution.fault;
  const auto is_empty = [](const traces::KernelProfile& kernel) { return kernel.totals.warp_instructions == 0; };
  if (fault) {
    result.profile.fault = fault->message;
  } else if (!options.filter.admits_all() && std::ranges::all_of(result.profile.kernels, is_empty)) {
    warnings.push_back({.kind = isa::ErrorKind::usage, .message = "the filters leave nothing to profile"});
  }
  if (options.with_sweep && code.allocated_from && !result.run.failure) {
    add_caps(result.profile, workload, options.run, warnings);
  }
  std::vector<OutputFile*> written;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const Activity writing("writing " + options.outputs[index].string());
    files[index].write(format_profile(result.profile, options.outputs[index]));
    written.push_back(&files[index]);
  }
  OutputFile::commit_together(written);
  return result;
}

}  // namespace ptxemu::harness
