// Excess predicates are rare and cheap to keep in a bit of a register, so plain linear scan chooses which to spill.
#include "allocator/ssa/predicate_fitting.h"

#include <utility>

#include "allocator/analysis/liveness.h"
#include "allocator/ir/instructions.h"
#include "allocator/linear_scan/linear_scan.h"
#include "allocator/passes/predicate_spilling.h"
#include "allocator/ssa/construction.h"
#include "isa/allocated_form.h"

namespace ptxemu::allocator {
namespace {

// Replaces the phis and ties of predicates with copies.
void leave_ssa(const isa::Module& module, ir::Function& function) {
  const auto copy = [&](Block& block, Value to, Value from) {
    if (from == no_value) {
      block.ops.push_back(Op::undefined(to));
      return;
    }
    OpWriter(module, function, block.ops)
        .for_value(function.values[to].definition, isa::Origin::Kind::copy, from)
        .add(make_copy(isa::Type::pred, register_operand(to), register_operand(from)));
  };
  const auto is_predicate_phi = [&](const Phi& phi) { return function.file(phi.result) == File::predicate; };

  std::vector<std::vector<std::pair<Value, Value>>> at_exit(function.blocks.size());
  for (Block& block : function.blocks) {
    std::vector<Op> ops = std::exchange(block.ops, {});
    for (const Phi& phi : block.phis | std::views::filter(is_predicate_phi)) {
      const Value merged = function.add_version(phi.result);
      for (std::size_t edge = 0; edge < phi.operands.size(); ++edge) {
        at_exit[block.predecessors[edge]].emplace_back(merged, phi.operands[edge]);
      }
      copy(block, phi.result, merged);
    }
    std::erase_if(block.phis, is_predicate_phi);
    for (Op& op : ops) {
      for (ValueRef& use : op.uses) {
        if (!use.tied || function.file(use.value) != File::predicate) continue;
        const Value result = std::ranges::find(op.defs, use.name, &ValueRef::name)->value;
        copy(block, result, std::exchange(use.value, result));
      }
      block.ops.push_back(std::move(op));
    }
  }
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (const auto& [to, from] : at_exit[id]) copy(function.blocks[id], to, from);
  }
}

}  // namespace

void fit_predicates(const isa::Module& module, ir::Function& function) {
  if (pressure_of(function, File::predicate) <= isa::physical_predicates) return;
  leave_ssa(module, function);
  const std::vector<Value> spilled = scan_intervals(function, File::predicate, isa::physical_predicates);
  (spilled.size() == 1 ? spill_predicates_to_words : spill_predicates_to_bits)(module, function, spilled);
  convert_to_ssa(function);
  remove_dead_values(function);
}

}  // namespace ptxemu::allocator
