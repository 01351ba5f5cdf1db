#include "cuda/core/code/polling.h"

#include <algorithm>

#include "isa/call_graph.h"
#include "isa/control_flow.h"

namespace ptxemu::cuda {
namespace {

// Only these reads must see what others write while the kernel runs.
bool can_poll(const isa::Instruction& instruction) {
  const isa::MemoryFacts& memory = instruction.memory;
  using enum isa::MemoryFacts::Kind;
  return memory.is_strong_access() && (memory.kind == load || memory.kind == atomic) &&
         (memory.space == isa::Space::global || memory.space == isa::Space::generic);
}

}  // namespace

bool has_polling_loop(const isa::Module& module, isa::FunctionId kernel) {
  const std::vector<isa::FunctionId> reachable = isa::CallGraph(module).reachable_from(kernel);
  const auto polls = [&](isa::FunctionId id) { return std::ranges::any_of(module.functions[id].body, can_poll); };
  if (std::ranges::none_of(reachable, polls)) return false;
  const bool callees_poll = std::any_of(reachable.begin() + 1, reachable.end(), polls);
  const auto leads_to_poll = [&](const isa::Instruction& instruction) {
    return can_poll(instruction) || (callees_poll && instruction.control == isa::ControlFlow::call);
  };
  return std::ranges::any_of(reachable, [&](isa::FunctionId id) {
    const isa::Function& function = module.functions[id];
    if (function.body.empty()) return false;
    return std::ranges::any_of(isa::control_flow_of(function).blocks, [&](const isa::BasicBlock& block) {
      return block.loop &&
             std::any_of(function.body.begin() + block.begin, function.body.begin() + block.end, leads_to_poll);
    });
  });
}

}  // namespace ptxemu::cuda
