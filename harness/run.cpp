#include "harness/run.h"

#include "harness/execution/differences.h"
#include "harness/execution/launch_shapes.h"
#include "harness/input/modules.h"
#include "harness/interruption.h"

namespace ptxemu::harness {
namespace {

void run_until_interrupted(Device& device, const Device::Plan& plan) {
  const Shield shield;
  try {
    device.run(plan);
  } catch (const Interruption&) {
    Shield::raise_for_good();
  }
}

}  // namespace

std::vector<Path> RunOptions::inputs(const Workload& workload) const {
  std::vector<Path> files = workload.inputs;
  if (architecture.file()) files.push_back(*architecture.file());
  return files;
}

Code code_to_run(const Workload& workload, const RunOptions& options, Warnings& warnings) {
  isa::Module module = read_module(workload.module, warnings, options.architecture);
  const isa::Architecture& architecture = architecture_of(module, options.architecture);
  require_valid_shapes(workload, module, architecture);
  if (!options.allocation.has_cap()) return {.module = std::move(module)};
  return allocate(module, options.allocation, architecture, block_sizes_in(workload, module), warnings).code;
}

RunResult run(const Workload& workload, const RunOptions& options, Warnings& warnings) {
  const BufferFiles files = options.buffer_files(workload);
  const Code code = code_to_run(workload, options, warnings);
  const isa::Architecture& architecture = architecture_of(code.module, options.architecture);
  const auto plan = [&](std::size_t) { return options.launch_options(architecture); };
  return run(workload, code, plan, files, warnings);
}

RunResult run(const Workload& workload, const Code& code, const Device::Plan& plan, const BufferFiles& files,
              Warnings& warnings) {
  Device device(workload, code, memory::address_width_of(code.module));
  warnings.insert(warnings.end(), device.warnings().begin(), device.warnings().end());
  run_until_interrupted(device, plan);
  files.save(device);
  const std::optional<isa::Diagnostic>& fault = device.execution().fault;
  return {.execution = device.execution(),
          .expectations = workload.expectations.size(),
          .failure = fault ? Failure{Status::fault, *fault} : check_expectations(device)};
}

}  // namespace ptxemu::harness
