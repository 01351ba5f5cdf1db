#include "harness/verify.h"

#include "emulator/host_threads.h"
#include "harness/execution/launch_shapes.h"
#include "harness/input/modules.h"
#include "harness/verify/comparison.h"

namespace ptxemu::harness {

VerifyResult verify(Workload workload, const VerifyOptions& options, Warnings& warnings) {
  if (options.against) workload.inputs.push_back(*options.against);
  const BufferFiles files = options.run.buffer_files(workload);
  const Code original{.module = read_module(workload.module, warnings, options.run.architecture)};
  const isa::Architecture& architecture = architecture_of(original.module, options.run.architecture);
  require_valid_shapes(workload, original.module, architecture);
  Code rewrite;
  if (options.against) {
    rewrite.module = read_module(*options.against, warnings, options.run.architecture);
  } else {
    const BlockSizes blocks = block_sizes_in(workload, original.module);
    rewrite = allocate(original.module, options.run.allocation, architecture, blocks, warnings).code;
  }
  VerifyResult result;
  emulator::with_threads(options.run.threads, [&] {
    result =
        compare(workload, {original, rewrite, architecture, options.tolerance},
                {.max_instructions = options.run.max_instructions, .sanitize = options.run.sanitize, .files = &files},
                warnings);
  });
  return result;
}

}  // namespace ptxemu::harness
