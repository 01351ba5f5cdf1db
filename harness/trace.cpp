#include "harness/trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "harness/execution/launch_shapes.h"
#include "harness/input/mangled_names.h"
#include "harness/input/modules.h"
#include "harness/progress.h"

namespace ptxemu::harness {

Code allocated_code(const Workload& workload, const RunOptions& options, Warnings& warnings) {
  isa::Module module = read_module(workload.module, warnings, options.architecture);
  const isa::Architecture& architecture = architecture_of(module, options.architecture);
  require_valid_shapes(workload, module, architecture);
  const BlockSizes blocks = block_sizes_in(workload, module);
  const auto is_allocated = [&](const auto& launched) {
    return allocated_registers(module, launched.first).has_value();
  };
  if (!std::ranges::all_of(blocks, is_allocated)) {
    return allocate(module, options.allocation, architecture, blocks, warnings).code;
  }
  if (options.allocation.has_cap()) {
    warnings.push_back({.kind = isa::ErrorKind::usage,
                        .message = "the module is allocated already, so the register cap has no effect",
                        .file = workload.module.string()});
  }
  return {.module = std::move(module)};
}

void require_launched(const traces::Filter& filter, const Workload& workload, const isa::Module& module) {
  std::vector<std::string> launched;
  for (const auto& [kernel, size] : block_sizes_in(workload, module)) launched.push_back(module.functions[kernel].name);
  for (const std::string& name : filter.kernels) {
    const traces::Filter alone{.kernels = {name}};
    if (std::ranges::any_of(launched, [&](const std::string& kernel) { return is_selected(alone, kernel); })) continue;
    throw isa::Error(isa::ErrorKind::usage, fmt::format("no launch is of a kernel '{}'", name),
                     suggest_name(name, launched, "kernels"));
  }
}

TraceResult trace(const Workload& workload, const TraceOptions& trace_options, const RunOptions& options,
                  Warnings& warnings) {
  TraceWriter writer(trace_options, options.inputs(workload));
  const BufferFiles files = options.buffer_files(workload);
  const Code code = allocated_code(workload, options, warnings);
  require_launched(trace_options.filter, workload, code.module);
  const traces::Gpu& gpu = options.architecture.for_target(code.module.sm());

  const auto plan = [&](std::size_t index) {
    emulator::LaunchOptions launch = options.launch_options(gpu.architecture);
    launch.threads = 1;
    const isa::FunctionId kernel = find_kernel(code.module, workload.launches[index].kernel);
    std::ranges::copy(writer.begin_launch(code.module, kernel, gpu), std::back_inserter(launch.observers));
    return launch;
  };
  TraceResult result{.run = run(workload, code, plan, files, warnings)};
  const Activity writing("writing " + trace_options.output.string());
  result.trace = writer.finish(result.run.execution.fault);
  if (result.trace.rows == 0 && !trace_options.filter.admits_all()) {
    warnings.push_back({.kind = isa::ErrorKind::usage, .message = "the filters leave no row of the register trace"});
  }
  return result;
}

}  // namespace ptxemu::harness
