#include "workload/allocation.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/allocated_form.h"
#include "isa/held_registers.h"
#include "isa/instruction.h"
#include "isa/mangled_names.h"
#include "isa/module.h"
#include "isa/text/printer.h"
#include "isa/types.h"
#include "isa/validation/validator.h"
#include "support/diagnostic.h"
#include "support/file_line.h"
#include "support/progress.h"
#include "workload/modules.h"
#include "workload/ptxas_allocation.h"

namespace ptxemu::workload {
namespace {

std::uint64_t block_size_of(const isa::Module& module, isa::FunctionId kernel, const BlockSizes& blocks) {
  if (blocks.contains(kernel) && blocks.at(kernel).threads > 0) return blocks.at(kernel).threads;
  const isa::Tuning& tuning = module.functions[kernel].tuning;
  return tuning.reqntid.value_or(tuning.maxntid.value_or(isa::Dim3{})).count();
}

isa::Module read_back(const isa::Module& allocated, const std::string& input_file) {
  try {
    return isa::load({.file = input_file + " (allocated)", .text = isa::print(allocated)});
  } catch (const support::Error& error) {
    support::Diagnostic diagnostic = error.diagnostic();
    diagnostic.kind = support::ErrorKind::internal;
    diagnostic.message = "the allocator wrote invalid PTX: " + diagnostic.message;
    diagnostic.hint = "this is a bug in ptxemu, not in your module";
    throw support::Error(std::move(diagnostic));
  }
}

// Allocating allocated code keeps its origins, whose lines are in a text that we do not have.
std::shared_ptr<const support::Source> source_of_origins(const isa::Module& module) {
  if (!isa::has_allocated_code(module)) return module.source;
  return std::make_shared<support::Source>(support::Source{.file = module.source->file + " (before its allocation)"});
}

}  // namespace

BlockSizes block_sizes_in(const Workload& workload, const isa::Module& module) {
  BlockSizes blocks;
  for (const KernelCall& call : workload.launches) {
    BlockSize& most = blocks[support::at_line(call.file_line, {}, [&] { return find_kernel(module, call.kernel); })];
    most = {std::max(most.threads, call.block.count()), std::max(most.dynamic_shared_bytes, call.dynamic_shared)};
  }
  return blocks;
}

allocator::Options allocator_options_for(const isa::Module& module, const AllocationOptions& options,
                                         const isa::Architecture& architecture, const BlockSizes& blocks,
                                         support::Warnings& warnings) {
  std::map<isa::FunctionId, std::uint32_t> named;
  for (const auto& [name, cap] : options.kernel_caps) named[find_kernel(module, name)] = cap;

  const std::uint32_t most = architecture.max_registers_per_thread;
  allocator::Options caps{.algorithm = options.algorithm,
                          .max_registers = std::min(options.cap.value_or(most), most),
                          .architecture = &architecture,
                          .spill_to = options.spill_to};
  for (const isa::FunctionId kernel : kernels_of(module)) {
    // An invalid block size is clamped here, and reported by the launch itself.
    const auto threads = static_cast<std::uint32_t>(
        std::clamp<std::uint64_t>(block_size_of(module, kernel, blocks), 1, architecture.max_threads_per_block()));
    if (const auto block = blocks.find(kernel); block != blocks.end()) {
      caps.kernel_blocks[kernel] = {block->second.threads > 0 ? std::optional(threads) : std::nullopt,
                                    block->second.dynamic_shared_bytes};
    }
    const std::uint32_t fitting = isa::max_registers_for(architecture, threads);
    const std::uint32_t allowed = fitting > 0 ? fitting : most;
    const auto asked = named.contains(kernel) ? named[kernel] : options.cap;
    caps.kernel_max_registers[kernel] = asked.value_or(most);
    // With setmaxnreg, the block size limits only the registers that a thread starts with.
    const auto sets_count = [](const isa::Instruction& each) { return isa::register_count_set_by(each).has_value(); };
    if (asked <= allowed || std::ranges::any_of(module.functions[kernel].body, sets_count)) continue;
    warnings.push_back(
        {.kind = support::ErrorKind::register_cap,
         .message = fmt::format("the cap of '{}' is {}, not {}: {} allows no more{}",
                                isa::plain_name(module.functions[kernel].name), allowed, *asked, architecture.name(),
                                allowed == most ? "" : fmt::format(" in blocks of {}", threads))});
  }
  return caps;
}

AllocatedModule allocate(const isa::Module& module, const AllocationOptions& options,
                         const isa::Architecture& architecture, const BlockSizes& blocks, support::Warnings& warnings) {
  require_ptx(module, "ptxas has allocated its registers already");
  if (options.by_ptxas) return allocate_with_ptxas(module, options, architecture, blocks, warnings);
  const support::Activity allocating("allocating registers for " + module.source->file);
  allocator::Allocation allocation =
      allocator::allocate(module, allocator_options_for(module, options, architecture, blocks, warnings));
  warnings.insert(warnings.end(), allocation.warnings.begin(), allocation.warnings.end());
  return {.runnable = {read_back(allocation.module, module.source->file), source_of_origins(module)},
          .kernels = std::move(allocation.kernels)};
}

}  // namespace ptxemu::workload
