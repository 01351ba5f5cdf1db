#include "workload/ptxas_allocation.h"

#include <fmt/format.h>

#include "allocator/input_pressure.h"
#include "allocator/source_terms.h"
#include "isa/call_graph.h"
#include "isa/machine_code.h"
#include "isa/mangled_names.h"
#include "isa/sass/spilled_values.h"
#include "workload/modules.h"
#include "workload/ptxas.h"

namespace ptxemu::workload {
namespace {

using Caps = std::map<isa::FunctionId, std::uint32_t>;

std::vector<isa::FunctionId> chosen_kernels(const isa::Module& ptx, const BlockSizes& blocks) {
  std::vector<isa::FunctionId> kernels = kernels_of(ptx);
  std::erase_if(kernels, [&](isa::FunctionId id) { return !blocks.empty() && !blocks.contains(id); });
  return kernels;
}

// Of the chosen kernels that have one.
Caps caps_of(const isa::Module& ptx, const AllocationOptions& options, const isa::Architecture& architecture,
             const BlockSizes& blocks, support::Warnings& warnings) {
  if (options.spill_to == allocator::SpillSpace::shared) {
    throw support::Error(support::ErrorKind::usage, "--spill-to shared does not go with --allocator ptxas",
                         "ptxas does that for a kernel that has .pragma \"enable_smem_spilling\"");
  }
  const allocator::Options asked = allocator_options_for(ptx, options, architecture, blocks, warnings);
  Caps caps;
  for (const isa::FunctionId kernel : chosen_kernels(ptx, blocks)) {
    const auto names_it = [&](const auto& named) { return find_kernel(ptx, named.first) == kernel; };
    if (!options.cap && std::ranges::none_of(options.kernel_caps, names_it)) continue;
    const isa::Tuning& tuning = ptx.functions[kernel].tuning;
    const std::uint64_t bound = tuning.reqntid.value_or(tuning.maxntid.value_or(isa::Dim3{})).count();
    const auto threads = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(std::max(bound, blocks.contains(kernel) ? blocks.at(kernel).threads : 0),
                                architecture.max_threads_per_block()));
    const std::uint32_t fitting = isa::max_registers_for(architecture, threads, tuning.minnctapersm.value_or(1));
    caps[kernel] = std::min({asked.kernel_max_registers.at(kernel), tuning.maxnreg.value_or(~0U),
                             fitting != 0 ? fitting : architecture.max_registers_per_thread});
  }
  return caps;
}

// Writes each cap as a directive just before its kernel's body, so that no line moves.
std::string with_caps(const isa::Module& ptx, const Caps& caps) {
  const std::string& text = ptx.source->text;
  std::map<std::size_t, std::uint32_t, std::greater<>> last_first;
  for (const auto& [kernel, cap] : caps) {
    std::size_t at = static_cast<std::size_t>(ptx.source->line(ptx.functions[kernel].span.line).data() - text.data()) +
                     ptx.functions[kernel].span.column;
    while ((at = text.find_first_of("{/", at)) != std::string::npos && text[at] == '/')
      at = text.compare(at, 2, "/*") == 0 ? text.find("*/", at + 2) + 2 : text.find('\n', at);
    if (at != std::string::npos) last_first[at] = cap;
  }
  std::string capped = text;
  for (const auto& [at, cap] : last_first) capped.insert(at, fmt::format(" .maxnreg {} ", cap));
  return capped;
}

MachineCode compile_under(const Caps& caps, const isa::Module& ptx, std::size_t kernels,
                          const isa::Architecture& architecture, bool fuses = true) {
  std::vector<std::string> flags{"-lineinfo"};
  if (!fuses) flags.emplace_back("--fmad=false");
  const bool is_one_cap = caps.size() == kernels && !caps.empty() && std::ranges::all_of(caps, [&](const auto& each) {
                            return each.second == caps.begin()->second;
                          });
  if (is_one_cap) std::ranges::copy(flags_for_cap(caps.begin()->second), std::back_inserter(flags));
  return {ptx,
          cubin_by_ptxas(ptx, is_one_cap ? ptx.source->text : with_caps(ptx, caps), architecture, std::move(flags))};
}

void add_spills(const isa::Function& function, const isa::Module* ptx, allocator::KernelReport& report) {
  for (const isa::Instruction& instruction : function.body) {
    const isa::Origin::Kind kind = instruction.origin ? instruction.origin->kind : isa::Origin::Kind::instruction;
    if (kind == isa::Origin::Kind::spill) report.static_spill_store_bytes += isa::bytes_moved_by(instruction);
    if (kind == isa::Origin::Kind::reload) report.static_spill_load_bytes += isa::bytes_moved_by(instruction);
  }
  if (ptx == nullptr) return;
  for (const auto& [line, name, definition] : isa::sass::spilled_values_of(function, *ptx)) {
    const isa::FunctionId holder = definition ? definition->first : ptx->find_function(report.kernel).value_or(0);
    report.spilled.push_back({.function = ptx->functions[holder].name,
                              .register_name = name,
                              .line = line,
                              .function_id = holder,
                              .instruction = definition ? std::optional(definition->second) : std::nullopt});
  }
}

}  // namespace

MachineCode compile_with_ptxas(const isa::Module& ptx, const AllocationOptions& options,
                               const isa::Architecture& architecture, bool fuses, support::Warnings& warnings) {
  return compile_under(caps_of(ptx, options, architecture, {}, warnings), ptx, kernels_of(ptx).size(), architecture,
                       fuses);
}

isa::RunnableModule compile_like(const isa::RunnableModule& model, const isa::Module& ptx, bool fuses) {
  std::vector<std::string> names;
  for (const isa::FunctionId kernel : kernels_of(ptx)) {
    const auto theirs = model.module.find_function(ptx.functions[kernel].name);
    if (!theirs || !model.module.functions[*theirs].body.empty()) names.push_back(ptx.functions[kernel].name);
  }
  const isa::Architecture& architecture = isa::architecture_for(model.module.sm());
  return {compile_under(model.ptxas_caps, ptx, names.size(), architecture, fuses).with_kernels(names), ptx.source};
}

std::vector<allocator::KernelReport> reports_on_machine_code(const isa::Module& code, const isa::Module* ptx) {
  const isa::CallGraph calls(code);
  std::vector<allocator::KernelReport> reports;
  for (const isa::FunctionId kernel : kernels_of(code)) {
    const isa::Function& function = code.functions[kernel];
    if (function.body.empty()) continue;
    reports.push_back({.kernel = function.name,
                       .cap = isa::architecture_for(code.sm()).max_registers_per_thread,
                       .registers = function.layout->registers,
                       .frame_bytes = function.layout->frame_bytes,
                       .is_by_ptxas = true});
    for (const isa::FunctionId id : calls.reachable_from(kernel)) add_spills(code.functions[id], ptx, reports.back());
  }
  const auto is_in_ptx = [&](const allocator::KernelReport& report) {
    return ptx->find_function(report.kernel).has_value();
  };
  if (ptx == nullptr || !std::ranges::all_of(reports, is_in_ptx)) return reports;
  std::ranges::sort(reports, {},
                    [&](const allocator::KernelReport& report) { return *ptx->find_function(report.kernel); });
  allocator::add_input_pressure(*ptx, isa::CallGraph(*ptx), reports);
  allocator::add_source_terms(*ptx, reports);
  return reports;
}

AllocatedModule allocate_with_ptxas(const isa::Module& ptx, const AllocationOptions& options,
                                    const isa::Architecture& architecture, const BlockSizes& blocks,
                                    support::Warnings& warnings) {
  const Caps caps = caps_of(ptx, options, architecture, blocks, warnings);
  const std::vector<isa::FunctionId> kernels = chosen_kernels(ptx, blocks);
  std::vector<std::string> names;
  for (const isa::FunctionId kernel : kernels) names.push_back(ptx.functions[kernel].name);

  AllocatedModule result{
      .runnable = {compile_under(caps, ptx, kernels.size(), architecture).with_kernels(names), ptx.source, caps}};
  result.kernels = reports_on_machine_code(result.runnable.module, &ptx);
  for (allocator::KernelReport& report : result.kernels) {
    const isa::FunctionId kernel = *ptx.find_function(report.kernel);
    if (caps.contains(kernel)) report.cap = caps.at(kernel);
    if (report.registers <= report.cap) continue;
    warnings.push_back({.kind = support::ErrorKind::register_cap,
                        .message = fmt::format("ptxas gives '{}' {} registers, despite the cap of {}",
                                               isa::plain_name(report.kernel), report.registers, report.cap)});
  }
  return result;
}

}  // namespace ptxemu::workload
