#include "isa/polling.h"

#include <algorithm>

#include "isa/call_graph.h"
#include "isa/control_flow.h"

namespace ptxemu::isa {
namespace {

// Only these reads must see what others write while the kernel runs.
bool can_poll(const Instruction& instruction) {
  const MemoryFacts& memory = instruction.memory;
  using enum MemoryFacts::Kind;
  return memory.is_strong_access() && (memory.kind == load || memory.kind == atomic) &&
         (memory.space == Space::global || memory.space == Space::generic);
}

}  // namespace

bool has_polling_loop(const Module& module, FunctionId kernel) {
  const std::vector<FunctionId> reachable = CallGraph(module).reachable_from(kernel);
  const auto polls = [&](FunctionId id) { return std::ranges::any_of(module.functions[id].body, can_poll); };
  if (std::ranges::none_of(reachable, polls)) return false;
  const bool callees_poll = std::any_of(reachable.begin() + 1, reachable.end(), polls);
  const auto leads_to_poll = [&](const Instruction& instruction) {
    return can_poll(instruction) || (callees_poll && instruction.control == ControlFlow::call);
  };
  return std::ranges::any_of(reachable, [&](FunctionId id) {
    const Function& function = module.functions[id];
    if (function.body.empty()) return false;
    return std::ranges::any_of(control_flow_of(function).blocks, [&](const BasicBlock& block) {
      return block.loop &&
             std::any_of(function.body.begin() + block.begin, function.body.begin() + block.end, leads_to_poll);
    });
  });
}

}  // namespace ptxemu::isa
