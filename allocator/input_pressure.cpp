// How many registers the input has live at once, and where.
#include "allocator/input_pressure.h"

#include "allocator/calls.h"
#include "allocator/code/linkage.h"
#include "allocator/code/liveness.h"
#include "allocator/code/lower.h"

namespace ptxemu::allocator {
namespace {

std::vector<std::string> live_at(const Code& code, const Block& block, const std::vector<Value>& out, const Op& op) {
  ValueSet live(code);
  live.assign(out);
  for (const Op* later = &block.ops.back(); later != &op; --later) live.step_back(*later);
  const Demand demand = demand_of(code, op, live, File::general);
  if (demand.reading > demand.writing) {
    live.step_back(op);
  } else {
    for (const Access& def : op.defs) live.insert(def.value);
  }

  std::vector<Value> values = live.values();
  std::ranges::sort(values, {}, [&](Value value) { return std::pair(code.values[value].definition, value); });
  std::vector<std::string> names;
  for (const Value value : values) {
    if (code.file(value) == File::general) names.push_back(code.name(value));
  }
  return names;
}

InputPressure measure(const isa::Module& module, const isa::CallGraph& graph, isa::FunctionId id,
                      const std::vector<InputPressure>& callees) {
  const isa::Function& function = module.functions[id];
  Code code = lower(function);
  copy_signature_registers(module, code);
  define_unwritten(code);
  const Liveness liveness = liveness_of(code);

  InputPressure pressure{.peak = {.function = function.name, .function_id = id, .line = function.span.line}};
  BlockId peak_block = 0;
  const Op* peak = nullptr;
  InputPressure deepest_call;
  ValueSet live(code);
  // Backward throughout, so that the first of equal peaks wins.
  for (BlockId block = code.blocks.size(); block-- > 0;) {
    walk_backward(code.blocks[block].ops, liveness.out[block], live, [&](const Op& op, const ValueSet& after) {
      if (!op.has_instruction()) return;
      const Demand demand = demand_of(code, op, after, File::general);
      if (demand.peak() >= pressure.max_live) {
        pressure.max_live = demand.peak();
        peak_block = block;
        peak = &op;
      }
      for (const isa::FunctionId callee : callees_of(module, graph, code.instruction(op))) {
        const std::uint32_t total = demand.through + callees[callee].max_live;
        if (total > deepest_call.max_live) deepest_call = {total, callees[callee].peak};
      }
    });
  }
  if (deepest_call.max_live > pressure.max_live) return deepest_call;

  if (peak != nullptr) {
    if (peak->instruction < function.body.size()) pressure.peak.instruction = peak->instruction;
    pressure.peak.line = code.instruction(*peak).input_line();
    pressure.peak.live = live_at(code, code.blocks[peak_block], liveness.out[peak_block], *peak);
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

}  // namespace ptxemu::allocator
