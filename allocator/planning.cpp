// Settling which registers each part of each function has, and explaining a cap that leaves too few.
#include "allocator/planning.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "allocator/calls.h"
#include "allocator/code/pinning.h"
#include "allocator/code/rooms.h"
#include "allocator/regions.h"

namespace ptxemu::allocator {
namespace {

class ModulePlanner {
 public:
  ModulePlanner(const isa::Module& input, const isa::CallGraph& graph, Budgets& budgets, const isa::Module& output,
                std::span<std::optional<Code>> codes)
      : input_(input),
        graph_(graph),
        budgets_(budgets),
        output_(output),
        codes_(codes),
        regions_(input, graph, budgets) {}

  // Callers first, since a setmaxnreg bounds what is called under it.
  void run() && {
    std::uint32_t least = 0;
    std::optional<std::pair<isa::FunctionId, Need>> worst;
    for (const std::vector<isa::FunctionId>& component : std::views::reverse(graph_.components())) {
      for (const isa::FunctionId id : component) {
        if (!codes_[id]) continue;
        const Needs needs = plan(id, *codes_[id]);
        least = std::max(least, needs.least_cap);
        if (needs.unmet && (!worst || needs.unmet->registers >= worst->second.registers)) worst = {id, *needs.unmet};
      }
    }
    if (worst) throw CapError(explain_cap(worst->first, worst->second, least), least);
  }

 private:
  // What a product holds stays pinned for its whole life if that fits, since copies cost time.
  Needs plan(isa::FunctionId id, Code& code) {
    if (has_products(code)) {
      Code whole = code;
      const Pins pins = pin_held_values(whole);
      if (passing_of_control(whole, pins) || add_rooms(whole, pins, regions_.limits_in(id, whole)).unmet) {
        copy_around_products(output_, code);
      }
    }
    const Pins pins = pin_held_values(code);
    if (const std::optional<support::Span> where = passing_of_control(code, pins)) {
      throw support::Error(
          input_.source->diagnose(support::ErrorKind::unsupported, *where,
                                  "registers cannot be allocated across a call or a return while a wgmma holds some",
                                  "inline the function, or put wgmma.wait_group before this"));
    }
    const Limits limits = regions_.limits_in(id, code);
    regions_.bound_callees(code, limits);
    return add_rooms(code, pins, limits);
  }

  // Where another function, which knows nothing of them, runs while values are pinned.
  std::optional<support::Span> passing_of_control(const Code& code, const Pins& pins) const {
    const auto runs_code = [&](isa::FunctionId callee) { return has_code(input_.functions[callee]); };
    for (BlockId id = 0; id < code.blocks.size(); ++id) {
      const Block& block = code.blocks[id];
      const bool runs_off = block.ops.empty() && block.successors.empty() && !code.function.is_kernel;
      if (runs_off && pins[id].at_entry.any()) return code.function.span;
      for (std::size_t i = 0; i < block.ops.size(); ++i) {
        if (pins[id].during[i].none()) continue;
        const isa::Instruction& instruction = code.instruction(block.ops[i]);
        const bool returns = instruction.control == isa::ControlFlow::ret && !code.function.is_kernel;
        if (returns || std::ranges::any_of(callees_of(input_, graph_, instruction), runs_code)) return instruction.span;
      }
    }
    return std::nullopt;
  }

  support::Diagnostic explain_cap(isa::FunctionId id, const Need& need, std::uint32_t least) const {
    const isa::Function& function = codes_[id]->function;
    const isa::Instruction* instruction = need.instruction ? &function.body[*need.instruction] : nullptr;
    const std::string directive = need.limit.line != 0                                 ? directive_of(need.limit)
                                  : need.limit.registers == budgets_.cap(id).registers ? budgets_.cap(id).directive
                                                                                       : "";
    const std::string demand =
        need.pinned != 0
            ? fmt::format("it needs {} registers at once here, {} of them held by wgmma", need.registers, need.pinned)
            : fmt::format("{} needs {} registers at once", instruction != nullptr ? instruction->mnemonic.text() : "it",
                          need.registers);
    return input_.source->diagnose(
        support::ErrorKind::register_cap, instruction != nullptr ? instruction->span : function.span,
        fmt::format("a cap of {} is too small for {}: {}", need.limit.registers, function.name, demand),
        least > most_registers ? "no thread has that many; keep fewer products in flight"
                               : fmt::format("the least cap that works is {}{}", least,
                                             directive.empty() ? "" : "; this one comes from the " + directive));
  }

  const isa::Module& input_;
  const isa::CallGraph& graph_;
  const Budgets& budgets_;
  const isa::Module& output_;
  std::span<std::optional<Code>> codes_;
  Regions regions_;
};

}  // namespace

void plan_rooms(const isa::Module& input, const isa::CallGraph& graph, Budgets& budgets, const isa::Module& output,
                std::span<std::optional<Code>> codes) {
  ModulePlanner(input, graph, budgets, output, codes).run();
}

}  // namespace ptxemu::allocator
