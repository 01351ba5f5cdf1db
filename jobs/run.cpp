#include "jobs/run.h"

#include "isa/architecture.h"
#include "isa/runnable_module.h"
#include "jobs/json.h"
#include "memory/generic_addresses.h"
#include "support/diagnostic.h"
#include "support/stop_token.h"
#include "workload/differences.h"
#include "workload/modules.h"

namespace ptxemu::jobs {
namespace {

void run_until_interrupted(workload::Device& device, const workload::Device::Plan& plan, bool sanitize) {
  const support::Shield shield;
  try {
    device.run(plan, workload::sanitizing_if(sanitize));
  } catch (const support::Interruption&) {
    support::Shield::raise_until_return();
  }
}

}  // namespace

RunResult run(const workload::Workload& workload, const workload::RunOptions& options, support::Warnings& warnings) {
  const workload::BufferFiles files = options.buffer_files(workload);
  const isa::RunnableModule runnable = module_to_run(workload, options, warnings);
  const isa::Architecture& architecture = workload::architecture_of(runnable.module, options.architecture);
  const auto plan = [&](std::size_t) { return options.launch_options(architecture); };
  return run(workload, runnable, plan, options.sanitize, files, warnings);
}

RunResult run(const workload::Workload& workload, const isa::RunnableModule& runnable,
              const workload::Device::Plan& plan, bool sanitize, const workload::BufferFiles& files,
              support::Warnings& warnings) {
  workload::Device device(workload, runnable, memory::address_width_of(runnable.module));
  warnings.insert(warnings.end(), device.warnings().begin(), device.warnings().end());
  run_until_interrupted(device, plan, sanitize);
  const std::vector<workload::NamedArray> arrays = device.arrays();
  files.save(device.execution(), arrays);
  const std::optional<support::Diagnostic>& fault = device.execution().fault;
  return {.execution = device.execution(),
          .expectations = workload.expectations.size(),
          .failure = fault ? workload::Failure{workload::Status::fault, *fault}
                           : workload::check_expectations(workload.expectations, arrays)};
}

Json json_of(const RunResult& result) { return json_of(result.execution); }

}  // namespace ptxemu::jobs
