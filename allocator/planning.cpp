// Deciding which registers each part of each function may use, and explaining a cap that leaves too few.
#include "allocator/planning.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "allocator/calls.h"
#include "allocator/cap_regions.h"
#include "allocator/passes/allocatable_sets.h"
#include "allocator/passes/pinning.h"

namespace ptxemu::allocator {
namespace {

class ModulePlanner {
 public:
  ModulePlanner(const isa::Module& input, const isa::CallGraph& graph, Budgets& budgets, const isa::Module& output,
                std::span<std::optional<ir::Function>> functions)
      : input_(input),
        graph_(graph),
        budgets_(budgets),
        output_(output),
        functions_(functions),
        regions_(input, graph, budgets) {}

  // Plans callers first, since a setmaxnreg also caps the functions that are called after it.
  void run() && {
    std::uint32_t least = 0;
    std::optional<std::pair<isa::FunctionId, CapRequirement>> worst;
    for (const std::vector<isa::FunctionId>& component : std::views::reverse(graph_.components())) {
      for (const isa::FunctionId id : component) {
        if (!functions_[id]) continue;
        const CapRequirements requirements = plan(id, *functions_[id]);
        least = std::max(least, requirements.least_cap);
        if (requirements.unmet && (!worst || requirements.unmet->registers >= worst->second.registers))
          worst = {id, *requirements.unmet};
      }
    }
    if (worst) throw CapError(explain_cap(worst->first, worst->second, least), least);
  }

 private:
  // A value that a wgmma holds stays pinned for its whole life if that fits, since copies cost time.
  CapRequirements plan(isa::FunctionId id, ir::Function& function) {
    if (has_products(function)) {
      ir::Function whole = function;
      const PinnedRegisters pins = pin_held_values(whole);
      if (pinned_call_or_return(whole, pins) ||
          add_allocatable_sets(whole, pins, regions_.limits_in(id, whole)).unmet) {
        copy_around_products(output_, function);
      }
    }
    const PinnedRegisters pins = pin_held_values(function);
    if (const std::optional<support::Span> where = pinned_call_or_return(function, pins)) {
      throw support::Error(
          input_.source->diagnose(support::ErrorKind::unsupported, *where,
                                  "registers cannot be allocated across a call or a return while a wgmma holds some",
                                  "inline the function, or put wgmma.wait_group before this"));
    }
    const RegionCaps limits = regions_.limits_in(id, function);
    regions_.bound_callees(function, limits);
    return add_allocatable_sets(function, pins, limits);
  }

  // Finds a call or return that happens while values are pinned. The other function would not preserve them.
  std::optional<support::Span> pinned_call_or_return(const ir::Function& function, const PinnedRegisters& pins) const {
    const auto runs_code = [&](isa::FunctionId callee) { return has_code(input_.functions[callee]); };
    for (BlockId id = 0; id < function.blocks.size(); ++id) {
      const Block& block = function.blocks[id];
      const bool runs_off = block.ops.empty() && block.successors.empty() && !function.ptx.is_kernel;
      if (runs_off && pins[id].at_entry.any()) return function.ptx.span;
      for (std::size_t i = 0; i < block.ops.size(); ++i) {
        if (pins[id].during[i].none()) continue;
        const isa::Instruction& instruction = function.instruction(block.ops[i]);
        const bool returns = instruction.control == isa::ControlFlow::ret && !function.ptx.is_kernel;
        if (returns || std::ranges::any_of(callees_of(input_, graph_, instruction), runs_code)) return instruction.span;
      }
    }
    return std::nullopt;
  }

  support::Diagnostic explain_cap(isa::FunctionId id, const CapRequirement& requirement, std::uint32_t least) const {
    const isa::Function& ptx = functions_[id]->ptx;
    const isa::Instruction* instruction = requirement.instruction ? &ptx.body[*requirement.instruction] : nullptr;
    const std::string directive = requirement.limit.line != 0 ? directive_of(requirement.limit)
                                  : requirement.limit.registers == budgets_.cap(id).registers
                                      ? budgets_.cap(id).directive
                                      : "";
    const std::string demand =
        requirement.pinned != 0
            ? fmt::format("it needs {} registers at once here, {} of them held by wgmma", requirement.registers,
                          requirement.pinned)
            : fmt::format("{} needs {} registers at once", instruction != nullptr ? instruction->mnemonic.text() : "it",
                          requirement.registers);
    return input_.source->diagnose(
        support::ErrorKind::register_cap, instruction != nullptr ? instruction->span : ptx.span,
        fmt::format("a cap of {} is too small for {}: {}", requirement.limit.registers, ptx.name, demand),
        least > most_registers ? "no thread has that many; keep fewer products in flight"
                               : fmt::format("the least cap that works is {}{}", least,
                                             directive.empty() ? "" : "; this one comes from the " + directive));
  }

  const isa::Module& input_;
  const isa::CallGraph& graph_;
  const Budgets& budgets_;
  const isa::Module& output_;
  std::span<std::optional<ir::Function>> functions_;
  CapRegions regions_;
};

}  // namespace

void plan_allocatable_sets(const isa::Module& input, const isa::CallGraph& graph, Budgets& budgets,
                           const isa::Module& output, std::span<std::optional<ir::Function>> functions) {
  ModulePlanner(input, graph, budgets, output, functions).run();
}

}  // namespace ptxemu::allocator
