#include "harness/alloc.h"

#include <fmt/core.h>

#include "harness/input/modules.h"

namespace ptxemu::harness {

AllocResult alloc(const Path& input, const AllocOptions& options, Warnings& warnings) {
  const isa::Module module = read_module(input, warnings);
  const isa::Architecture& architecture = architecture_of(module, options.architecture);
  BlockSizes blocks;
  if (options.block) {
    if (options.block->count() > architecture.max_threads_per_block()) {
      throw isa::Error(isa::ErrorKind::invalid_launch,
                       fmt::format("a block on {} has at most {} threads, not {}", architecture.name(),
                                   architecture.max_threads_per_block(), options.block->count()));
    }
    for (const isa::FunctionId kernel : kernels_of(module)) blocks[kernel] = options.block->count();
  }
  AllocatedCode allocated = allocate(module, options.allocation, architecture, blocks, warnings);
  if (options.output) {
    OutputFile file(*options.output, {&input, 1});
    file.write(allocated.code.module.source->text);
    file.commit();
  }
  return {std::move(allocated.kernels)};
}

}  // namespace ptxemu::harness
