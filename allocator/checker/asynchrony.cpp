// Checking the rules of wgmma and setmaxnreg. Both go by the control flow of the text.
#include "allocator/checker/asynchrony.h"

#include <fmt/core.h>

#include <algorithm>

#include "allocator/checker/flaw.h"
#include "allocator/checker/instructions.h"
#include "isa/control_flow.h"
#include "isa/held_registers.h"

namespace ptxemu::allocator::checker {
namespace {

// By instruction; empty if the function has no product.
std::vector<isa::RegisterSet> held_in(const isa::Function& function) {
  if (std::ranges::none_of(function.body, isa::is_asynchronous_product)) return {};
  std::vector<isa::Stretch> stretches;
  for (const isa::BasicBlock& block : isa::control_flow_of(function).blocks) {
    isa::Stretch& stretch = stretches.emplace_back();
    stretch.successors.assign(block.successors.begin(), block.successors.end());
    for (std::uint32_t i = block.begin; i < block.end; ++i) stretch.instructions.push_back(&function.body[i]);
  }
  std::vector<isa::RegisterSet> held;
  for (isa::Along<isa::RegisterSet>& block : isa::held_registers(stretches)) {
    std::ranges::move(block.during, std::back_inserter(held));
  }
  return held;
}

// All but those that it holds itself.
std::vector<isa::RegisterId> registers_touched_by(const isa::Instruction& instruction) {
  std::vector<isa::RegisterId> touched;
  isa::for_each_register(instruction, [&](isa::RegisterId id, isa::Role) { touched.push_back(id); });
  for (const isa::RegisterId id : isa::registers_held_by(instruction)) touched.erase(std::ranges::find(touched, id));
  return touched;
}

Footprint footprint_at(const isa::Module& module, const isa::Function& function, const Footprints& footprints,
                       const isa::Instruction& instruction, const std::vector<isa::RegisterId>& named) {
  Footprint all;
  if (instruction.control == isa::ControlFlow::call) all = footprints.of_call(callee_of(module, instruction));
  for (const isa::RegisterId id : named) all |= footprint_of(function.registers[id]);
  return all;
}

}  // namespace

void note_own_disturbances(const isa::Function& input, Positions& positions) {
  const std::vector<isa::RegisterSet> held = held_in(input);
  for (std::size_t i = 0; i < held.size(); ++i) {
    const auto is_held = [&](isa::RegisterId id) { return held[i].contains(id); };
    const support::Span span = input.body[i].span;
    if (std::ranges::any_of(registers_touched_by(input.body[i]), is_held)) positions.emplace(span.line, span.column);
  }
}

void check_held_registers(const isa::Module& module, const AssignmentRecord& record, const Footprints& footprints,
                          const Positions& excused) {
  const isa::Function& function = record.allocated;
  const std::vector<isa::RegisterSet> held = held_in(function);
  for (std::uint32_t i = 0; i < held.size(); ++i) {
    const isa::Instruction& instruction = function.body[i];
    const Provenance::Kind kind = record.provenance[i].kind;
    const bool is_own =
        kind == Provenance::Kind::original && excused.contains({instruction.span.line, instruction.span.column});
    // The prologue comes before all products, even one that lacks a fence.
    if (held[i].empty() || is_own || kind == Provenance::Kind::spill_address) continue;
    const Footprint touched =
        footprint_at(module, function, footprints, instruction, registers_touched_by(instruction));
    for (const isa::RegisterId id : held[i]) {
      if (!touched.covers(function.registers[id])) continue;
      throw Flaw(i, fmt::format("touches {} between a wgmma's fence and its wait", function.registers[id].name));
    }
  }
}

void check_regions(const isa::Module& module, const isa::Function& allocated, const Footprints& footprints,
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
      // What a recursive call overwrites is not known yet, but its callees are checked in their turn.
      const bool is_unknown = instruction.control == isa::ControlFlow::call && !allocated.is_kernel;
      if (!is_unknown && (footprint_at(module, allocated, footprints, instruction, named).registers >> count).any()) {
        throw Flaw(i, fmt::format("goes past the {} registers that the thread has there", count));
      }
      if (const auto set = isa::register_count_set_by(instruction))
        count = instruction.guard ? std::min(count, *set) : *set;
    }
    for (const isa::BlockId next : graph.blocks[id].successors) waiting.emplace_back(next, count);
  }
}

}  // namespace ptxemu::allocator::checker
