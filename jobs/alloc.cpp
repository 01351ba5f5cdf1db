#include "jobs/alloc.h"

#include <fmt/core.h>

#include "workload/modules.h"

namespace ptxemu::jobs {

AllocResult alloc(const support::Path& input, const AllocOptions& options, support::Warnings& warnings) {
  std::vector<support::Path> inputs{input};
  if (const auto& gpu_file = options.architecture.file()) inputs.push_back(*gpu_file);
  // Opened first, so that a bad name costs no allocation.
  std::optional<support::OutputFile> file;
  if (options.output) file.emplace(*options.output, inputs);
  const isa::Module module = workload::read_module(input, warnings, options.architecture);
  const isa::Architecture& architecture = workload::architecture_of(module, options.architecture);
  const std::uint64_t threads = options.block ? options.block->count() : 0;
  if (threads > architecture.max_threads_per_block()) {
    throw support::Error(support::ErrorKind::invalid_launch,
                         fmt::format("a block on {} has at most {} threads, not {}", architecture.name(),
                                     architecture.max_threads_per_block(), threads));
  }
  workload::BlockSizes blocks;
  for (const isa::FunctionId kernel : workload::kernels_of(module))
    blocks[kernel] = {threads, options.dynamic_shared_bytes};
  workload::AllocatedCode allocated = workload::allocate(module, options.allocation, architecture, blocks, warnings);
  workload::PtxasReport ptxas =
      options.with_ptxas ? workload::ask_ptxas(module, architecture, allocated.kernels) : workload::PtxasReport{};
  if (file) {
    file->write(allocated.code.module.source->text);
    file->commit();
  }
  return {std::move(allocated.kernels), std::move(ptxas)};
}

}  // namespace ptxemu::jobs
