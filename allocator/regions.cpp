// The cap at each point of a function, which setmaxnreg changes.
#include "allocator/regions.h"

#include <fmt/core.h>

#include <utility>

#include "allocator/calls.h"
#include "isa/held_registers.h"

namespace ptxemu::allocator {
namespace {

constexpr Limit unlimited{.registers = no_value};

Limit limit_set_by(const isa::Instruction& instruction) {
  const std::optional<std::uint32_t> count = isa::register_count_set_by(instruction);
  return count ? Limit{*count, instruction.input_line()} : unlimited;
}

}  // namespace

Regions::Regions(const isa::Module& module, const isa::CallGraph& graph, Budgets& budgets)
    : module_(module), graph_(graph), budgets_(budgets), least_reached_(module.functions.size(), unlimited) {
  for (const std::vector<isa::FunctionId>& component : graph.components()) {
    Limit least = unlimited;
    for (const isa::FunctionId id : component) {
      for (const isa::Instruction& instruction : module.functions[id].body) {
        least = std::min(least, limit_set_by(instruction));
      }
      for (const isa::FunctionId callee : graph.callees(id)) least = std::min(least, least_reached_[callee]);
    }
    for (const isa::FunctionId id : component) least_reached_[id] = least;
  }
}

Limit Regions::after(const isa::Instruction& instruction, Limit before, std::uint32_t ceiling) const {
  Limit limit = limit_set_by(instruction);
  if (limit != unlimited && instruction.mnemonic.has("inc") && !instruction.guard) {
    return std::min(limit, Limit{ceiling});
  }
  for (const isa::FunctionId callee : callees_of(module_, graph_, instruction)) {
    limit = std::min(limit, least_reached_[callee]);
  }
  return std::min(limit, before);
}

Limits Regions::limits_in(isa::FunctionId id, const Code& code) const {
  const Cap& cap = budgets_.cap(id);
  Limits limits(code.blocks.size(), {.at_entry = unlimited});
  limits.front().at_entry = {cap.registers};
  const std::uint32_t ceiling = code.function.is_kernel ? cap.ceiling : cap.registers;
  for (bool changed = true; changed;) {
    changed = false;
    for (BlockId block = 0; block < limits.size(); ++block) {
      Limit limit = limits[block].at_entry;
      limits[block].during.clear();
      for (const Op& op : code.blocks[block].ops) {
        const Limit before = std::exchange(limit, after(code.instruction(op), limit, ceiling));
        limits[block].during.push_back(std::min(before, limit));
      }
      for (const BlockId next : code.blocks[block].successors) {
        changed |= next <= block && limit < limits[next].at_entry;
        limits[next].at_entry = std::min(limits[next].at_entry, limit);
      }
    }
  }
  return limits;
}

void Regions::bound_callees(const Code& code, const Limits& limits) {
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    for (std::size_t i = 0; i < code.blocks[id].ops.size(); ++i) {
      const Limit limit = limits[id].during[i];
      if (limit.line == 0) continue;
      for (const isa::FunctionId callee : callees_of(module_, graph_, code.instruction(code.blocks[id].ops[i]))) {
        for (const isa::FunctionId reached : graph_.reachable_from(callee)) {
          budgets_.lower_cap(reached, {limit.registers, directive_of(limit)});
        }
      }
    }
  }
}

std::string directive_of(Limit limit) { return fmt::format("setmaxnreg of line {}", limit.line); }

}  // namespace ptxemu::allocator
