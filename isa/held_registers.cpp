// One dataflow goes forward from each product to its wait, and another backward to its fence.
#include "isa/held_registers.h"

#include <algorithm>
#include <boost/container/flat_map.hpp>
#include <string_view>

namespace ptxemu::isa {
namespace {

using Kind = MemoryFacts::Kind;

bool concerns_products(const Instruction& instruction, Kind kind) {
  return instruction.memory.reads == Channel::products && instruction.memory.kind == kind;
}

bool surely_runs(const Instruction& instruction, Kind kind) {
  return !instruction.guard && concerns_products(instruction, kind);
}

// For each register in flight, the fewest commits that have followed its last product.
using Ages = boost::container::flat_map<RegisterId, std::uint64_t>;

void step_forward(const Instruction& instruction, Ages& ages) {
  for (const RegisterId id : registers_held_by(instruction)) ages[id] = 0;
  if (surely_runs(instruction, Kind::commit)) {
    for (auto& [id, age] : ages) ++age;
  } else if (surely_runs(instruction, Kind::wait)) {
    const std::uint64_t pending = groups_left_by(instruction);
    for (auto entry = ages.begin(); entry != ages.end();)
      entry = entry->second > pending ? ages.erase(entry) : entry + 1;
  }
}

// Says whether `into` has changed.
bool join(Ages& into, const Ages& from) {
  bool changed = false;
  for (const auto& [id, age] : from) {
    const auto [entry, is_new] = into.try_emplace(id, age);
    changed |= is_new || age < entry->second;
    entry->second = std::min(entry->second, age);
  }
  return changed;
}

void add_registers(const Ages& ages, RegisterSet& set) {
  for (const auto& [id, age] : ages) set.insert(set.end(), id);
}

void add_those_in_flight(std::span<const FlowBlock> blocks, std::vector<BlockFacts<RegisterSet>>& held) {
  std::vector<Ages> entries(blocks.size());
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t id = 0; id < blocks.size(); ++id) {
      Ages ages = entries[id];
      add_registers(ages, held[id].at_entry);
      for (std::size_t i = 0; i < blocks[id].instructions.size(); ++i) {
        add_registers(ages, held[id].during[i]);
        step_forward(*blocks[id].instructions[i], ages);
      }
      for (const std::uint32_t next : blocks[id].successors) changed |= join(entries[next], ages);
    }
  }
}

std::vector<BlockFacts<RegisterSet>> fenced_registers(std::span<const FlowBlock> blocks) {
  std::vector<BlockFacts<RegisterSet>> fenced(blocks.size());
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t id = blocks.size(); id-- > 0;) {
      const std::vector<const Instruction*>& instructions = blocks[id].instructions;
      RegisterSet needed;
      for (const std::uint32_t next : blocks[id].successors) {
        needed.insert(fenced[next].at_entry.begin(), fenced[next].at_entry.end());
      }
      fenced[id].during.resize(instructions.size());
      for (std::size_t i = instructions.size(); i-- > 0;) {
        for (const RegisterId reg : registers_held_by(*instructions[i])) needed.insert(reg);
        fenced[id].during[i] = needed;
        if (surely_runs(*instructions[i], Kind::product_fence)) needed.clear();
      }
      changed |= needed != fenced[id].at_entry;
      fenced[id].at_entry = std::move(needed);
    }
  }
  return fenced;
}

}  // namespace

bool is_asynchronous_product(const Instruction& instruction) { return concerns_products(instruction, Kind::load); }

bool discards_accumulators(const Instruction& instruction) {
  if (!is_asynchronous_product(instruction)) return false;
  const auto* scale = std::ranges::find(instruction.operands, Type::pred, &Operand::type)->terms[0].as<Immediate>();
  return scale != nullptr && scale->bits == 0;
}

std::vector<RegisterId> registers_held_by(const Instruction& instruction) {
  std::vector<RegisterId> held;
  if (!is_asynchronous_product(instruction)) return held;
  for (const Operand& operand : instruction.operands) {
    if (operand.shape != Operand::Shape::vector) continue;
    for (const Term& term : operand.terms) {
      if (const auto* reference = term.as<RegisterRef>()) held.push_back(reference->id);
    }
  }
  return held;
}

std::optional<std::uint32_t> register_count_set_by(const Instruction& instruction) {
  if (instruction.form == nullptr || instruction.opcode != Opcode::setmaxnreg) return std::nullopt;
  return instruction.operands[0].terms[0].as<Immediate>()->bits;
}

std::vector<BlockFacts<RegisterSet>> held_registers(std::span<const FlowBlock> blocks) {
  std::vector<BlockFacts<RegisterSet>> held = fenced_registers(blocks);
  add_those_in_flight(blocks, held);
  return held;
}

}  // namespace ptxemu::isa
