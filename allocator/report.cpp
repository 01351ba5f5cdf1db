// Summing up, for each kernel, what allocation did to it and to its callees.
#include "allocator/report.h"

#include <map>
#include <set>

#include "allocator/ir/instructions.h"
#include "isa/allocated_form.h"

namespace ptxemu::allocator {
namespace {

std::vector<SpilledValue> spilled_values(const ir::Function& function, isa::FunctionId id) {
  // In SSA form a register has many values. The report gives the earliest definition among them.
  std::map<std::string_view, std::optional<std::uint32_t>> definitions;
  for (const Block& block : function.blocks) {
    for (const Op& op : block.ops) {
      if (op.kind != Op::Kind::spill && op.kind != Op::Kind::reload) continue;
      const Value value = (op.kind == Op::Kind::spill ? op.uses : op.defs)[0].value;
      const std::optional<std::uint32_t> definition = function.values[value].definition;
      const auto entry = definitions.try_emplace(function.name(value), definition).first;
      entry->second = std::min(entry->second, definition);
    }
  }
  std::vector<SpilledValue> spilled;
  spilled.reserve(definitions.size());
  for (const auto& [name, definition] : definitions) {
    spilled.push_back({.function = function.ptx.name,
                       .register_name = std::string(name),
                       .line = definition ? function.ptx.body[*definition].input_line() : function.ptx.span.line,
                       .function_id = id,
                       .instruction = definition});
  }
  std::ranges::stable_sort(spilled, {}, &SpilledValue::line);
  return spilled;
}

std::set<std::uint32_t> variables_in_use(const isa::Function& function) {
  std::set<std::uint32_t> used;
  for (const isa::Instruction& instruction : function.body) {
    for_each_term<isa::Symbol>(instruction, [&](isa::Symbol symbol) {
      if (symbol.kind == isa::Symbol::Kind::function_variable) used.insert(symbol.index);
    });
  }
  return used;
}

std::uint64_t deepest_frame(const isa::CallGraph& graph, const std::vector<FunctionReport>& functions,
                            isa::FunctionId kernel) {
  std::vector<std::uint64_t> depths(functions.size());
  for (const std::vector<isa::FunctionId>& component : graph.components()) {
    std::uint64_t own = 0;
    std::uint64_t below = 0;
    for (const isa::FunctionId id : component) {
      own += functions[id].local_bytes;
      for (const isa::FunctionId callee : graph.callees(id)) below = std::max(below, depths[callee]);
    }
    for (const isa::FunctionId id : component) depths[id] = own + below;
  }
  return depths[kernel];
}

}  // namespace

FunctionReport report_on(const isa::Module& module, const ir::Function& function, const AssignmentRecord& record) {
  const isa::Function& allocated = record.allocated;
  FunctionReport report{.spilled = spilled_values(function, record.function)};
  for (const std::uint32_t index : variables_in_use(allocated)) {
    const isa::Variable& variable = allocated.variables[index];
    if (variable.space == isa::Space::local) {
      report.local_bytes = isa::round_up(report.local_bytes, variable.alignment()) + variable.size();
    } else if (variable.space == isa::Space::shared && isa::is_spill_array(variable)) {
      report.shared_spill_bytes += variable.size();
    }
  }
  for (const isa::Instruction& instruction : allocated.body) {
    const isa::Mnemonic& mnemonic = instruction.mnemonic;
    const bool stores = instruction.opcode == isa::Opcode::st;
    if ((!stores && instruction.opcode != isa::Opcode::ld) || instruction.form == nullptr) continue;
    if (!isa::is_spill_code(module, allocated, instruction)) continue;
    (stores ? report.spill_store_bytes : report.spill_load_bytes) +=
        mnemonic.vector_size() * isa::bytes_of(mnemonic.types().back());
  }
  return report;
}

void sum_up(const isa::CallGraph& graph, const std::vector<FunctionReport>& functions, isa::FunctionId kernel,
            KernelReport& report) {
  report.frame_bytes = deepest_frame(graph, functions, kernel);
  for (const isa::FunctionId id : graph.reachable_from(kernel)) {
    const FunctionReport& function = functions[id];
    report.shared_spill_bytes += function.shared_spill_bytes;
    report.static_spill_store_bytes += function.spill_store_bytes;
    report.static_spill_load_bytes += function.spill_load_bytes;
    report.spilled.insert(report.spilled.end(), function.spilled.begin(), function.spilled.end());
  }
}

}  // namespace ptxemu::allocator
