#include "workload/run_options.h"

#include <utility>

#include "isa/architecture.h"
#include "isa/module.h"
#include "isa/runnable_module.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "workload/launch_shapes.h"
#include "workload/modules.h"

namespace ptxemu::workload {

std::vector<support::Path> RunOptions::inputs(const Workload& workload) const {
  std::vector<support::Path> files = workload.inputs;
  if (architecture.file()) files.push_back(*architecture.file());
  return files;
}

isa::Module read_launched(const Workload& workload, const GpuChoice& gpu, support::Warnings& warnings) {
  if (workload.loaded != nullptr) return *workload.loaded;
  std::vector<std::string> kernels;
  for (const KernelCall& call : workload.launches) kernels.push_back(call.kernel);
  return read_module(workload.module, warnings, gpu, kernels);
}

isa::RunnableModule module_to_run(const Workload& workload, const RunOptions& options, support::Warnings& warnings) {
  isa::Module module = read_launched(workload, options.architecture, warnings);
  require_code_as_chosen(options.architecture, {&module});
  const isa::Architecture& architecture = architecture_of(module, options.architecture);
  require_valid_shapes(workload, module, architecture);
  if (!options.allocation.is_asked_for()) return {.module = std::move(module)};
  return allocate(module, options.allocation, architecture, block_sizes_in(workload, module), warnings).runnable;
}

}  // namespace ptxemu::workload
