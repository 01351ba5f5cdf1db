#include "jobs/trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "emulator/machine/launch.h"
#include "isa/allocated_form.h"
#include "isa/architecture.h"
#include "isa/instruction.h"
#include "isa/mangled_names.h"
#include "isa/module.h"
#include "isa/runnable_module.h"
#include "jobs/json.h"
#include "support/diagnostic.h"
#include "support/progress.h"
#include "traces/filter.h"
#include "traces/register_file_model.h"
#include "workload/allocation.h"
#include "workload/buffer_files.h"
#include "workload/launch_shapes.h"
#include "workload/modules.h"
#include "workload/run_options.h"
#include "workload/workload.h"

namespace ptxemu::jobs {

isa::RunnableModule allocated_module(const workload::Workload& workload, const workload::RunOptions& options,
                                     support::Warnings& warnings) {
  isa::Module module = workload::read_launched(workload, options.architecture, warnings);
  workload::require_code_as_chosen(options.architecture, {&module});
  const isa::Architecture& architecture = workload::architecture_of(module, options.architecture);
  workload::require_valid_shapes(workload, module, architecture);
  const workload::BlockSizes blocks = workload::block_sizes_in(workload, module);
  const auto is_allocated = [&](const auto& launched) {
    return isa::allocated_registers(module, launched.first).has_value();
  };
  if (!std::ranges::all_of(blocks, is_allocated) || (options.allocation.by_ptxas && !module.is_machine_code)) {
    return workload::allocate(module, options.allocation, architecture, blocks, warnings).runnable;
  }
  if (options.allocation.has_cap()) {
    warnings.push_back({.kind = support::ErrorKind::usage,
                        .message = "the module is allocated already, so the register cap has no effect",
                        .file = workload.module.string()});
  }
  return {.module = std::move(module)};
}

void require_launched(const traces::Filter& filter, const workload::Workload& workload, const isa::Module& module) {
  std::vector<std::string> launched;
  for (const auto& [kernel, size] : workload::block_sizes_in(workload, module))
    launched.push_back(module.functions[kernel].name);
  for (const std::string& name : filter.kernels) {
    const traces::Filter alone{.kernels = {name}};
    if (std::ranges::any_of(launched, [&](const std::string& kernel) { return alone.admits_kernel(kernel); })) continue;
    throw support::Error(support::ErrorKind::usage, fmt::format("no launch is of a kernel '{}'", name),
                         isa::suggest_name(name, launched, "kernels"));
  }
}

TraceResult trace(const workload::Workload& workload, const traces::TraceOptions& trace_options,
                  const workload::RunOptions& options, support::Warnings& warnings) {
  traces::TraceWriter writer(trace_options, options.inputs(workload));
  const workload::BufferFiles files = options.buffer_files(workload);
  const isa::RunnableModule runnable = allocated_module(workload, options, warnings);
  require_launched(trace_options.filter, workload, runnable.module);
  const traces::Gpu& gpu = options.architecture.for_target(runnable.module.sm());

  const auto plan = [&](std::size_t index) {
    emulator::LaunchOptions launch = options.launch_options(gpu.architecture);
    launch.threads = 1;
    const isa::FunctionId kernel = workload::find_kernel(runnable.module, workload.launches[index].kernel);
    std::ranges::copy(writer.begin_launch(runnable.module, kernel, gpu), std::back_inserter(launch.observers));
    return launch;
  };
  TraceResult result{.run = run(workload, runnable, plan, options.sanitize, files, warnings)};
  const support::Activity writing("writing " + trace_options.output.string());
  result.trace = writer.finish(result.run.execution.fault);
  if (result.trace.rows == 0 && !trace_options.filter.admits_all()) {
    warnings.push_back(
        {.kind = support::ErrorKind::usage, .message = "the filters leave no row of the register trace"});
  }
  return result;
}

Json json_of(const TraceResult& result) {
  Json keys = json_of(result.run);
  keys["rows"] = result.trace.rows;
  keys["memory_rows"] = result.trace.memory_rows;
  keys["complete"] = result.trace.complete;
  keys["description"] = known(result.trace.description.value_or("").string());
  return keys;
}

}  // namespace ptxemu::jobs
