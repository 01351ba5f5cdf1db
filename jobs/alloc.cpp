#include "jobs/alloc.h"

#include <fmt/core.h>

#include "allocator/allocate.h"
#include "isa/architecture.h"
#include "isa/instruction.h"
#include "isa/module.h"
#include "isa/validation/validator.h"
#include "jobs/json.h"
#include "support/diagnostic.h"
#include "workload/modules.h"
#include "workload/ptxas_allocation.h"

namespace ptxemu::jobs {
namespace {

Json spilled_json(const allocator::SpilledValue& value) {
  return {{"register", value.register_name},
          {"line", value.line},
          {"function", value.function},
          {"source", json_of(value.source)},
          {"variable", or_null(value.variable)}};
}

Json peak_json(const allocator::PeakPressure& peak) {
  Json live = Json::array();
  for (const std::string& reg : peak.live) {
    live.push_back(
        {{"register", reg}, {"variable", peak.variables.contains(reg) ? Json(peak.variables.at(reg)) : Json()}});
  }
  return {{"function", peak.function}, {"line", known(peak.line)}, {"source", json_of(peak.source)}, {"live", live}};
}

Json kernel_json(const allocator::KernelReport& kernel) {
  return {{"kernel", kernel.kernel},
          {"allocator", kernel.is_by_ptxas ? "ptxas" : "ptxemu"},
          {"maxreg", kernel.cap},
          {"registers", kernel.registers},
          {"max_live", kernel.max_live},
          {"frame_bytes", kernel.frame_bytes},
          {"shared_spill_bytes", kernel.shared_spill_bytes},
          {"static_spill_store_bytes", kernel.static_spill_store_bytes},
          {"static_spill_load_bytes", kernel.static_spill_load_bytes},
          {"peak", peak_json(kernel.peak)},
          {"spilled", list_of(kernel.spilled, spilled_json)}};
}

// The allocation that machine code has already.
AllocResult report_on(const isa::Module& code) {
  const std::optional<isa::Module> ptx =
      code.compiled_from ? std::optional(isa::load(*code.compiled_from)) : std::nullopt;
  return {workload::reports_on_machine_code(code, ptx ? &*ptx : nullptr), {}};
}

}  // namespace

AllocResult alloc(const support::Path& input, const AllocOptions& options, support::Warnings& warnings) {
  std::vector<support::Path> inputs{input};
  if (const auto& gpu_file = options.architecture.file()) inputs.push_back(*gpu_file);
  // The output is opened first, so that a bad name fails before the allocation.
  std::optional<support::OutputFile> file;
  if (options.output)
    file.emplace(*options.output, inputs,
                 options.allocation.by_ptxas ? support::FileKind::cubin : support::FileKind::ptx);
  const isa::Module module = workload::read_module(input, warnings, options.architecture);
  workload::require_code_as_chosen(options.architecture, {&module});
  if (module.is_machine_code && !options.output && !options.allocation.has_cap()) return report_on(module);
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
  workload::AllocatedModule allocated = workload::allocate(module, options.allocation, architecture, blocks, warnings);
  workload::PtxasReport ptxas =
      options.with_ptxas ? workload::ask_ptxas(module, architecture, allocated.kernels) : workload::PtxasReport{};
  if (file) {
    const isa::Module& code = allocated.runnable.module;
    file->write(code.cubin ? *code.cubin : code.source->text);
    file->commit();
  }
  return {std::move(allocated.kernels), std::move(ptxas)};
}

Json json_of(const AllocResult& result) {
  Json kernels = list_of(result.kernels, kernel_json);
  for (Json& kernel : kernels) {
    const auto ptxas = result.ptxas.find(kernel["kernel"].get<std::string>());
    if (ptxas != result.ptxas.end()) kernel["ptxas"] = json_of(ptxas->second);
  }
  return {{"kernels", kernels}};
}

}  // namespace ptxemu::jobs
