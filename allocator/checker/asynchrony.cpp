// Checking the rules of wgmma and setmaxnreg. Both go by the control flow of the text.
#include "allocator/checker/asynchrony.h"

#include <fmt/core.h>

#include <algorithm>

#include "allocator/checker/checker_error.h"
#include "allocator/checker/instructions.h"
#include "isa/control_flow.h"
#include "isa/held_registers.h"

namespace ptxemu::allocator::checker {
namespace {

// The held registers at each instruction; empty if the function has no wgmma.
std::vector<isa::RegisterSet> held_in(const isa::Function& function) {
  if (std::ranges::none_of(function.body, isa::is_asynchronous_product)) return {};
  std::vector<isa::FlowBlock> flow_blocks;
  for (const isa::BasicBlock& block : isa::control_flow_of(function).blocks) {
    isa::FlowBlock& flow_block = flow_blocks.emplace_back();
    flow_block.successors.assign(block.successors.begin(), block.successors.end());
    for (std::uint32_t i = block.begin; i < block.end; ++i) flow_block.instructions.push_back(&function.body[i]);
  }
  std::vector<isa::RegisterSet> held;
  for (isa::BlockFacts<isa::RegisterSet>& block : isa::held_registers(flow_blocks)) {
    std::ranges::move(block.during, std::back_inserter(held));
  }
  return held;
}

// The registers that an instruction names, except those that it holds as a wgmma.
std::vector<isa::RegisterId> registers_touched_by(const isa::Instruction& instruction) {
  std::vector<isa::RegisterId> touched;
  isa::for_each_register(instruction, [&](isa::RegisterId id, isa::Role) { touched.push_back(id); });
  for (const isa::RegisterId id : isa::registers_held_by(instruction)) touched.erase(std::ranges::find(touched, id));
  return touched;
}

PhysicalSet physical_set_at(const isa::Module& module, const isa::Function& function, const CalleeWrites& callee_writes,
                            const isa::Instruction& instruction, const std::vector<isa::RegisterId>& named) {
  PhysicalSet all;
  if (instruction.control == isa::ControlFlow::call) all = callee_writes.of_call(callee_of(module, instruction));
  for (const isa::RegisterId id : named) all |= physical_set_of(function.registers[id]);
  return all;
}

}  // namespace

void note_input_conflicts(const isa::Function& input, SourcePositions& positions) {
  const std::vector<isa::RegisterSet> held = held_in(input);
  for (std::size_t i = 0; i < held.size(); ++i) {
    const auto is_held = [&](isa::RegisterId id) { return held[i].contains(id); };
    const support::Span span = input.body[i].span;
    if (std::ranges::any_of(registers_touched_by(input.body[i]), is_held)) positions.emplace(span.line, span.column);
  }
}

void check_held_registers(const isa::Module& module, const AssignmentRecord& record, const CalleeWrites& callee_writes,
                          const SourcePositions& input_conflicts) {
  const isa::Function& function = record.allocated;
  const std::vector<isa::RegisterSet> held = held_in(function);
  for (std::uint32_t i = 0; i < held.size(); ++i) {
    const isa::Instruction& instruction = function.body[i];
    const Provenance::Kind kind = record.provenance[i].kind;
    const bool is_own = kind == Provenance::Kind::original &&
                        input_conflicts.contains({instruction.span.line, instruction.span.column});
    // The prologue runs before every wgmma, even one that has no fence.
    if (held[i].empty() || is_own || kind == Provenance::Kind::spill_address) continue;
    const PhysicalSet touched =
        physical_set_at(module, function, callee_writes, instruction, registers_touched_by(instruction));
    for (const isa::RegisterId id : held[i]) {
      if (!touched.covers(function.registers[id])) continue;
      throw CheckerError(i,
                         fmt::format("touches {} between a wgmma's fence and its wait", function.registers[id].name));
    }
  }
}

void check_regions(const isa::Module& module, const isa::Function& allocated, const CalleeWrites& callee_writes,
                   std::uint32_t registers_at_entry) {
  const auto sets_count = [](const isa::Instruction& instruction) {
    return isa::register_count_set_by(instruction).has_value();
  };
  if (std::ranges::none_of(allocated.body, sets_count)) return;
  const isa::ControlFlowGraph graph = isa::control_flow_of(allocated);
  std::vector<std::uint32_t> least_seen(graph.blocks.size(), UINT32_MAX);
  for (std::vector<std::pair<isa::BlockId, std::uint32_t>> waiting{{0, registers_at_entry}}; !waiting.empty();) {
    auto [id, count] = waiting.back();
    waiting.pop_back();
    if (count >= least_seen[id]) continue;
    least_seen[id] = count;
    for (std::uint32_t i = graph.blocks[id].begin; i < graph.blocks[id].end; ++i) {
      const isa::Instruction& instruction = allocated.body[i];
      std::vector<isa::RegisterId> named;
      isa::for_each_register(instruction, [&](isa::RegisterId reg, isa::Role) { named.push_back(reg); });
      // The registers that a recursive call overwrites are not known yet, but its callees are checked in their turn.
      const bool is_unknown = instruction.control == isa::ControlFlow::call && !allocated.is_kernel;
      if (!is_unknown &&
          (physical_set_at(module, allocated, callee_writes, instruction, named).registers >> count).any()) {
        throw CheckerError(i, fmt::format("goes past the {} registers that the thread has there", count));
      }
      if (const auto set = isa::register_count_set_by(instruction))
        count = instruction.guard ? std::min(count, *set) : *set;
    }
    for (const isa::BlockId next : graph.blocks[id].successors) waiting.emplace_back(next, count);
  }
}

}  // namespace ptxemu::allocator::checker
