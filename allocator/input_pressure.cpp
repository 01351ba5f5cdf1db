// How many registers the input has live at once, and where.
#include "allocator/input_pressure.h"

#include <unordered_map>

#include "allocator/analysis/liveness.h"
#include "allocator/calls.h"
#include "allocator/ir/lower.h"
#include "allocator/passes/linkage.h"

namespace ptxemu::allocator {
namespace {

std::vector<std::string> live_at(const ir::Function& function, const Block& block, const std::vector<Value>& out,
                                 const Op& op) {
  ValueSet live(function);
  live.assign(out);
  for (const Op* later = &block.ops.back(); later != &op; --later) live.step_back(*later);
  const OpPressure at_op = pressure_at(function, op, live, File::general);
  if (at_op.reading > at_op.writing) {
    live.step_back(op);
  } else {
    for (const ValueRef& def : op.defs) live.insert(def.value);
  }

  std::vector<Value> values = live.values();
  std::ranges::sort(values, {}, [&](Value value) { return std::pair(function.values[value].definition, value); });
  std::vector<std::string> names;
  for (const Value value : values) {
    if (function.file(value) == File::general) names.push_back(function.name(value));
  }
  return names;
}

InputPressure measure(const isa::Module& module, const isa::CallGraph& graph, isa::FunctionId id,
                      const std::vector<InputPressure>& callees) {
  const isa::Function& input = module.functions[id];
  ir::Function function = lower(input);
  copy_signature_registers(module, function);
  define_unwritten(function);
  const Liveness liveness = liveness_of(function);

  InputPressure pressure{.peak = {.function = input.name, .function_id = id, .line = input.span.line}};
  BlockId peak_block = 0;
  const Op* peak = nullptr;
  InputPressure deepest_call;
  ValueSet live(function);
  // Blocks and operations are both walked backward, so that the first of equal peaks wins.
  for (BlockId block = function.blocks.size(); block-- > 0;) {
    walk_backward(function.blocks[block].ops, liveness.out[block], live, [&](const Op& op, const ValueSet& after) {
      if (!op.has_instruction()) return;
      const OpPressure at_op = pressure_at(function, op, after, File::general);
      if (at_op.peak() >= pressure.max_live) {
        pressure.max_live = at_op.peak();
        peak_block = block;
        peak = &op;
      }
      for (const isa::FunctionId callee : callees_of(module, graph, function.instruction(op))) {
        const std::uint32_t total = at_op.through + callees[callee].max_live;
        if (total > deepest_call.max_live) deepest_call = {total, callees[callee].peak};
      }
    });
  }
  if (deepest_call.max_live > pressure.max_live) return deepest_call;

  if (peak != nullptr) {
    if (peak->instruction < input.body.size()) pressure.peak.instruction = peak->instruction;
    pressure.peak.line = function.instruction(*peak).input_line();
    pressure.peak.live = live_at(function, function.blocks[peak_block], liveness.out[peak_block], *peak);
  }
  return pressure;
}

}  // namespace

std::vector<InputPressure> input_pressures(const isa::Module& module, const isa::CallGraph& graph,
                                           const std::vector<bool>& wanted) {
  std::vector<InputPressure> pressures(module.functions.size());
  for (const std::vector<isa::FunctionId>& component : graph.components()) {
    InputPressure highest;
    for (const isa::FunctionId id : component) {
      if (!wanted[id] || !has_code(module.functions[id])) continue;
      InputPressure own = measure(module, graph, id, pressures);
      if (own.max_live >= highest.max_live) highest = std::move(own);
    }
    for (const isa::FunctionId id : component) pressures[id] = highest;
  }
  return pressures;
}

void add_input_pressure(const isa::Module& module, const isa::CallGraph& graph, std::span<KernelReport> kernels) {
  std::unordered_map<std::string_view, isa::FunctionId> ids;
  for (isa::FunctionId id = 0; id < module.functions.size(); ++id) ids.emplace(module.functions[id].name, id);
  std::vector<bool> reached(module.functions.size());
  for (const KernelReport& kernel : kernels) {
    for (const isa::FunctionId id : graph.reachable_from(ids.at(kernel.kernel))) reached[id] = true;
  }
  const std::vector<InputPressure> pressures = input_pressures(module, graph, reached);
  for (KernelReport& kernel : kernels) {
    kernel.max_live = pressures[ids.at(kernel.kernel)].max_live;
    kernel.peak = pressures[ids.at(kernel.kernel)].peak;
  }
}

}  // namespace ptxemu::allocator
