#include "jobs/verify.h"

#include <algorithm>
#include <iterator>

#include "isa/architecture.h"
#include "isa/runnable_module.h"
#include "jobs/json.h"
#include "support/diagnostic.h"
#include "support/host_threads.h"
#include "workload/allocation.h"
#include "workload/buffer_files.h"
#include "workload/launch_shapes.h"
#include "workload/modules.h"
#include "workload/workload.h"

namespace ptxemu::jobs {

verify::VerifyResult verify(workload::Workload workload, const VerifyOptions& options, support::Warnings& warnings) {
  const std::optional<verify::Rewritten> rewritten =
      options.against ? std::optional(verify::Rewritten(*options.against, workload)) : std::nullopt;
  if (rewritten) std::ranges::copy(rewritten->inputs(), std::back_inserter(workload.inputs));
  const workload::BufferFiles files = options.run.buffer_files(workload);
  const workload::GpuChoice& gpu = options.run.architecture;
  isa::RunnableModule original{.module = workload::read_launched(workload, gpu, warnings)};
  isa::RunnableModule rewrite;
  if (rewritten) rewrite.module = workload::read_rewrite(rewritten->module(), original.module, warnings, gpu);
  workload::require_code_as_chosen(gpu, {&original.module, &rewrite.module});
  const isa::Architecture& architecture = workload::architecture_of(original.module, rewrite.module, gpu);
  workload::require_valid_shapes(workload, original.module, architecture);
  verify::WorkloadPair workloads{workload, workload};
  if (rewritten) {
    workloads =
        rewritten->workloads(workload, original.module, rewrite.module, architecture, options.against_kernel, warnings);
    workload::require_valid_shapes(workloads.rewrite, rewrite.module, architecture);
  } else {
    const workload::BlockSizes blocks = workload::block_sizes_in(workload, original.module);
    rewrite = workload::allocate(original.module, options.run.allocation, architecture, blocks, warnings).runnable;
  }
  verify::VerifyResult result;
  support::with_threads(options.run.threads, [&] {
    result = verify::verify_launches(
        workloads, {original, rewrite, architecture, options.criteria},
        {.max_instructions = options.run.max_instructions, .sanitize = options.run.sanitize, .files = &files},
        warnings);
  });
  return result;
}

Json json_of(const verify::VerifyResult& result) {
  const auto side = [](const verify::VerifiedSide& each) {
    Json json = json_of(each.execution);
    if (!each.execution.launches.empty()) json.update(json_of(each.coverage));
    return json;
  };
  return {{"before", side(result.before)},
          {"after", side(result.after)},
          {"output", result.before.execution.output()},
          {"explanation", json_of(result.explanation)}};
}

}  // namespace ptxemu::jobs
