// Too many predicates are rare, and a bit of a register is a cheap home, so linear scan picks those that leave.
#include "allocator/ssa/predicate_fitting.h"

#include <utility>

#include "allocator/code/instructions.h"
#include "allocator/code/liveness.h"
#include "allocator/code/predicates.h"
#include "allocator/linear_scan.h"
#include "allocator/ssa/construction.h"
#include "isa/allocated_form.h"

namespace ptxemu::allocator {
namespace {

// Says with copies what the phis and ties of predicates say.
void leave_ssa(const isa::Module& module, Code& code) {
  const auto copy = [&](Block& block, Value to, Value from) {
    if (from == no_value) {
      block.ops.push_back(Op::undefined(to));
      return;
    }
    OpWriter(module, code, block.ops)
        .serving(code.values[to].definition, isa::Origin::Kind::copy, from)
        .add(make_copy(isa::Type::pred, register_operand(to), register_operand(from)));
  };
  const auto is_predicate_phi = [&](const Phi& phi) { return code.file(phi.result) == File::predicate; };

  std::vector<std::vector<std::pair<Value, Value>>> at_exit(code.blocks.size());
  for (Block& block : code.blocks) {
    std::vector<Op> ops = std::exchange(block.ops, {});
    for (const Phi& phi : block.phis | std::views::filter(is_predicate_phi)) {
      const Value merged = code.add_version(phi.result);
      for (std::size_t edge = 0; edge < phi.operands.size(); ++edge) {
        at_exit[block.predecessors[edge]].emplace_back(merged, phi.operands[edge]);
      }
      copy(block, phi.result, merged);
    }
    std::erase_if(block.phis, is_predicate_phi);
    for (Op& op : ops) {
      for (Access& use : op.uses) {
        if (!use.tied || code.file(use.value) != File::predicate) continue;
        const Value result = std::ranges::find(op.defs, use.name, &Access::name)->value;
        copy(block, result, std::exchange(use.value, result));
      }
      block.ops.push_back(std::move(op));
    }
  }
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    for (const auto& [to, from] : at_exit[id]) copy(code.blocks[id], to, from);
  }
}

}  // namespace

void fit_predicates(const isa::Module& module, Code& code) {
  if (pressure_of(code, File::predicate) <= isa::physical_predicates) return;
  leave_ssa(module, code);
  const std::vector<Value> spilled = scan_intervals(code, File::predicate, isa::physical_predicates);
  (spilled.size() == 1 ? spill_predicates_to_words : spill_predicates_to_bits)(module, code, spilled);
  convert_to_ssa(code);
  remove_dead_values(code);
}

}  // namespace ptxemu::allocator
