#include "harness/alloc.h"

#include <fmt/core.h>

#include "harness/input/modules.h"

namespace ptxemu::harness {

AllocResult alloc(const Path& input, const AllocOptions& options, Warnings& warnings) {
  std::vector<Path> inputs{input};
  if (const auto& gpu_file = options.architecture.file()) inputs.push_back(*gpu_file);
  // Opened first, so that a bad name costs no allocation.
  std::optional<OutputFile> file;
  if (options.output) file.emplace(*options.output, inputs);
  const isa::Module module = read_module(input, warnings, options.architecture);
  const isa::Architecture& architecture = architecture_of(module, options.architecture);
  const std::uint64_t threads = options.block ? options.block->count() : 0;
  if (threads > architecture.max_threads_per_block()) {
    throw isa::Error(isa::ErrorKind::invalid_launch,
                     fmt::format("a block on {} has at most {} threads, not {}", architecture.name(),
                                 architecture.max_threads_per_block(), threads));
  }
  BlockSizes blocks;
  for (const isa::FunctionId kernel : kernels_of(module)) blocks[kernel] = {threads, options.dynamic_shared_bytes};
  AllocatedCode allocated = allocate(module, options.allocation, architecture, blocks, warnings);
  PtxasReport ptxas = options.with_ptxas ? ask_ptxas(module, architecture, allocated.kernels) : PtxasReport{};
  if (file) {
    file->write(allocated.code.module.source->text);
    file->commit();
  }
  return {std::move(allocated.kernels), std::move(ptxas)};
}

}  // namespace ptxemu::harness
