#include "harness/trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "harness/input/modules.h"
#include "traces/csv_trace.h"

namespace ptxemu::harness {

Code allocated_code(const Workload& workload, const RunOptions& options, Warnings& warnings) {
  isa::Module module = read_module(workload.module, warnings);
  const BlockSizes blocks = block_sizes_in(workload, module);
  const auto is_allocated = [&](const auto& launched) {
    return allocated_registers(module, launched.first).has_value();
  };
  if (!std::ranges::all_of(blocks, is_allocated)) {
    return allocate(module, options.allocation, architecture_of(module, options.architecture), blocks, warnings).code;
  }
  if (options.allocation.has_cap()) {
    warnings.push_back({.kind = isa::ErrorKind::usage,
                        .message = "the module is allocated already, so the register cap has no effect",
                        .file = workload.module.string()});
  }
  return {.module = std::move(module)};
}

TraceResult trace(const Workload& workload, const Path& output, const RunOptions& options, Warnings& warnings) {
  if (!boost::iends_with(output.string(), ".csv")) {
    throw isa::Error(isa::ErrorKind::usage, fmt::format("cannot tell the trace's format from '{}'", output.string()),
                     "the name must end in .csv");
  }
  const Code code = allocated_code(workload, options, warnings);
  const isa::Architecture& architecture = architecture_of(code.module, options.architecture);
  OutputFile file(output, workload.inputs);
  traces::CsvTrace csv(code.module, options.architecture.for_target(code.module.sm()).register_file.layout,
                       [&](std::string_view text) { file.write(text); });
  const auto plan = [&](std::size_t launch) {
    csv.begin_launch(launch);
    return emulator::LaunchOptions{
        .architecture = &architecture, .threads = 1, .max_instructions = options.max_instructions, .observers = {&csv}};
  };
  RunResult result = run(workload, code, plan, options.save, warnings);
  if (result.execution.fault) return {.run = std::move(result)};
  csv.flush();
  file.commit();
  return {.run = std::move(result), .rows = csv.rows()};
}

}  // namespace ptxemu::harness
