// The cap at each point of a function, which setmaxnreg changes.
#include "allocator/cap_regions.h"

#include <fmt/core.h>

#include <utility>

#include "allocator/calls.h"
#include "isa/held_registers.h"

namespace ptxemu::allocator {
namespace {

constexpr RegionCap unlimited{.registers = no_value};

RegionCap limit_set_by(const isa::Instruction& instruction) {
  const std::optional<std::uint32_t> count = isa::register_count_set_by(instruction);
  return count ? RegionCap{*count, instruction.input_line()} : unlimited;
}

}  // namespace

CapRegions::CapRegions(const isa::Module& module, const isa::CallGraph& graph, Budgets& budgets)
    : module_(module), graph_(graph), budgets_(budgets), least_reached_(module.functions.size(), unlimited) {
  for (const std::vector<isa::FunctionId>& component : graph.components()) {
    RegionCap least = unlimited;
    for (const isa::FunctionId id : component) {
      for (const isa::Instruction& instruction : module.functions[id].body) {
        least = std::min(least, limit_set_by(instruction));
      }
      for (const isa::FunctionId callee : graph.callees(id)) least = std::min(least, least_reached_[callee]);
    }
    for (const isa::FunctionId id : component) least_reached_[id] = least;
  }
}

RegionCap CapRegions::after(const isa::Instruction& instruction, RegionCap before, std::uint32_t ceiling) const {
  RegionCap limit = limit_set_by(instruction);
  if (limit != unlimited && instruction.mnemonic.has("inc") && !instruction.guard) {
    return std::min(limit, RegionCap{ceiling});
  }
  for (const isa::FunctionId callee : callees_of(module_, graph_, instruction)) {
    limit = std::min(limit, least_reached_[callee]);
  }
  return std::min(limit, before);
}

RegionCaps CapRegions::limits_in(isa::FunctionId id, const ir::Function& function) const {
  const Cap& cap = budgets_.cap(id);
  RegionCaps limits(function.blocks.size(), {.at_entry = unlimited});
  limits.front().at_entry = {cap.registers};
  const std::uint32_t ceiling = function.ptx.is_kernel ? cap.ceiling : cap.registers;
  for (bool changed = true; changed;) {
    changed = false;
    for (BlockId block = 0; block < limits.size(); ++block) {
      RegionCap limit = limits[block].at_entry;
      limits[block].during.clear();
      for (const Op& op : function.blocks[block].ops) {
        const RegionCap before = std::exchange(limit, after(function.instruction(op), limit, ceiling));
        limits[block].during.push_back(std::min(before, limit));
      }
      for (const BlockId next : function.blocks[block].successors) {
        changed |= next <= block && limit < limits[next].at_entry;
        limits[next].at_entry = std::min(limits[next].at_entry, limit);
      }
    }
  }
  return limits;
}

void CapRegions::bound_callees(const ir::Function& function, const RegionCaps& limits) {
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (std::size_t i = 0; i < function.blocks[id].ops.size(); ++i) {
      const RegionCap limit = limits[id].during[i];
      if (limit.line == 0) continue;
      for (const isa::FunctionId callee :
           callees_of(module_, graph_, function.instruction(function.blocks[id].ops[i]))) {
        for (const isa::FunctionId reached : graph_.reachable_from(callee)) {
          budgets_.lower_cap(reached, {limit.registers, directive_of(limit)});
        }
      }
    }
  }
}

std::string directive_of(RegionCap limit) { return fmt::format("setmaxnreg of line {}", limit.line); }

}  // namespace ptxemu::allocator
