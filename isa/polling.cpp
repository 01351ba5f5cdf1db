#include "isa/polling.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "isa/call_graph.h"
#include "isa/control_flow.h"
#include "isa/machine_code.h"

namespace ptxemu::isa {
namespace {

// Only these reads must see what others write while the kernel runs.
bool can_poll(const Instruction& instruction) {
  const MemoryFacts& memory = instruction.memory;
  using enum MemoryFacts::Kind;
  return memory.is_strong_access() && (memory.kind == load || memory.kind == atomic) &&
         (memory.space == Space::global || memory.space == Space::generic);
}

// A spin is short, and this keeps the search for one cheap.
constexpr std::uint32_t longest_spin = 64;

bool has_no_effect(const Instruction& instruction) {
  if (ends_basic_block(instruction.control)) return true;
  if (instruction.machine) return std::ranges::all_of(instruction.machine->steps, has_no_effect);
  const bool loads = instruction.opcode == Opcode::ld || instruction.opcode == Opcode::ldu;
  return loads ? !instruction.memory.is_strong_access() : instruction.form != nullptr && instruction.effects.is_pure();
}

bool reads_any_of(const Instruction& instruction, const std::set<RegisterId>& registers) {
  bool reads = false;
  for_each_register(instruction,
                    [&](RegisterId id, Role role) { reads |= role != Role::write && registers.contains(id); });
  return reads;
}

void add_results(const Instruction& instruction, std::set<RegisterId>& registers) {
  for_each_register(instruction, [&](RegisterId id, Role role) {
    if (role != Role::read) registers.insert(id);
  });
}

// The registers that may be read before this iteration has written them. The loop's header comes first.
std::set<RegisterId> carried_by(std::span<const std::span<const Instruction>> blocks) {
  std::set<RegisterId> written;
  for (const auto block : blocks) {
    for (const Instruction& instruction : block) add_results(instruction, written);
  }
  std::set<RegisterId> carried;
  std::set<RegisterId> fresh_after_header;
  for (const auto& block : blocks) {
    std::set<RegisterId> fresh = fresh_after_header;
    for (const Instruction& instruction : block) {
      for_each_register(instruction, [&](RegisterId id, Role role) {
        if (role != Role::write && written.contains(id) && !fresh.contains(id)) carried.insert(id);
      });
      if (!instruction.guard) add_results(instruction, fresh);
    }
    if (&block == blocks.data()) fresh_after_header = fresh;
  }
  return carried;
}

}  // namespace

bool is_spin(const Function& function, const ControlFlowGraph& graph, const Loop& loop) {
  std::vector<std::span<const Instruction>> blocks;
  std::vector<const Instruction*> all;
  for (std::uint32_t position = loop.begin; position < loop.end; ++position) {
    const BasicBlock& block = graph.blocks[graph.order[position]];
    // With a second entry, the first pass would be only a part of an iteration.
    const auto is_outside = [&](BlockId id) {
      return std::find(&graph.order[loop.begin], graph.order.data() + loop.end, id) == graph.order.data() + loop.end;
    };
    if (loop.end - loop.begin > longest_spin ||
        (position != loop.begin && std::ranges::any_of(block.predecessors, is_outside)))
      return false;
    for (const Instruction& instruction :
         blocks.emplace_back(function.body.data() + block.begin, block.end - block.begin)) {
      if (!has_no_effect(instruction) || all.size() == longest_spin) return false;
      all.push_back(&instruction);
    }
  }
  std::set<RegisterId> varying = carried_by(blocks);
  for (std::size_t before = 0; std::exchange(before, varying.size()) != varying.size();) {
    for (const Instruction* instruction : all) {
      if (reads_any_of(*instruction, varying)) add_results(*instruction, varying);
    }
  }
  return std::ranges::none_of(all, [&](const Instruction* instruction) {
    return ends_basic_block(instruction->control) && reads_any_of(*instruction, varying);
  });
}

bool gives_way(const Function& function, const ControlFlowGraph& graph, const Loop& loop) {
  const auto yields = [](const Instruction& instruction) {
    const Instruction& step = as_ptx(instruction);
    return step.opcode == Opcode::nanosleep || (step.opcode == Opcode::step && step.mnemonic.has("yield"));
  };
  return std::any_of(graph.order.begin() + loop.begin, graph.order.begin() + loop.end, [&](BlockId id) {
    return std::any_of(function.body.begin() + graph.blocks[id].begin, function.body.begin() + graph.blocks[id].end,
                       yields);
  });
}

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
