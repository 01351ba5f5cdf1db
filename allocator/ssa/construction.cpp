// Pruned SSA form: phis go on iterated dominance frontiers (Cytron and others, 1991), where the register is live.
#include "allocator/ssa/construction.h"

#include <numeric>
#include <utility>

#include "allocator/analysis/dominators.h"
#include "allocator/analysis/liveness.h"

namespace ptxemu::allocator {
namespace {

using BlockList = boost::container::small_vector<BlockId, 2>;

std::vector<BlockList> dominance_frontiers(const ir::Function& function) {
  const Dominators dominators(function);
  std::vector<BlockList> frontiers(function.blocks.size());
  for (BlockId join = 0; join < function.blocks.size(); ++join) {
    for (const BlockId from : function.blocks[join].predecessors) {
      for (BlockId id = from; id != dominators.parent(join); id = dominators.parent(id)) {
        if (!frontiers[id].empty() && frontiers[id].back() == join) break;
        frontiers[id].push_back(join);
      }
    }
  }
  return frontiers;
}

// Each new phi names its register as the result and as every operand, until renaming.
void place_phis(ir::Function& function, const Liveness& liveness) {
  std::vector<BlockList> writers(function.values.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (const Op& op : function.blocks[id].ops) {
      for (const ValueRef& def : op.defs) writers[def.value].push_back(id);
    }
  }
  const std::vector<BlockList> frontiers = dominance_frontiers(function);
  std::vector<Value> last_visitor(function.blocks.size(), no_value);
  for (Value reg = 0; reg < writers.size(); ++reg) {
    BlockList& work = writers[reg];
    if (work.size() < 2) continue;
    while (!work.empty()) {
      const BlockId id = work.back();
      work.pop_back();
      for (const BlockId join : frontiers[id]) {
        if (std::exchange(last_visitor[join], reg) == reg) continue;
        if (!std::ranges::binary_search(liveness.in[join], reg)) continue;
        Block& block = function.blocks[join];
        block.phis.push_back({reg, std::vector(block.predecessors.size(), reg)});
        work.push_back(join);
      }
    }
  }
}

bool is_register_copy(const ir::Function& function, const Op& op) {
  if (op.kind != Op::Kind::instruction || !op.movable || op.uses.size() != 1 || op.defs.size() != 1) return false;
  const isa::Instruction& instruction = function.instruction(op);
  if (instruction.opcode != isa::Opcode::mov || instruction.guard) return false;
  const auto is_plain = [](const isa::Operand& operand) {
    const auto* reg = operand.terms.front().as<isa::RegisterRef>();
    return operand.shape == isa::Operand::Shape::scalar && operand.offset == 0 && reg != nullptr && !reg->negated;
  };
  return std::ranges::all_of(instruction.operands, is_plain) &&
         function.type(op.uses[0].value) == function.type(op.defs[0].value);
}

class Renamer {
 public:
  Renamer(ir::Function& function, const Liveness& liveness)
      : function_(function),
        liveness_(liveness),
        current_(function.values.size(), no_value),
        named_(function.values.size()),
        at_exit_(function.blocks.size()) {}

  void run() {
    for (BlockId id = 0; id < function_.blocks.size(); ++id) rename_block(id);
    for (Block& block : function_.blocks) {
      for (Phi& phi : block.phis) {
        for (std::size_t edge = 0; edge < phi.operands.size(); ++edge) {
          phi.operands[edge] = value_at_exit(block.predecessors[edge], phi.operands[edge]);
        }
      }
    }
  }

 private:
  // A register's first SSA value reuses the register's number.
  Value define(Value reg, std::optional<std::uint32_t> instruction = {}) {
    const Value value = named_[reg] ? function_.add_version(reg) : reg;
    named_[reg] = true;
    if (instruction && *instruction < function_.input_flow.blocks.back().end)
      function_.values[value].definition = instruction;
    return current_[reg] = value;
  }

  Value value_at_exit(BlockId id, Value reg) const {
    if (reg == no_value) return reg;
    const std::vector<Value>& out = liveness_.out[id];
    return at_exit_[id][static_cast<std::size_t>(std::ranges::lower_bound(out, reg) - out.begin())];
  }

  void rename_block(BlockId id) {
    Block& block = function_.blocks[id];
    for (const Value reg : liveness_.in[id]) current_[reg] = value_at_exit(std::ranges::min(block.predecessors), reg);
    for (Phi& phi : block.phis) phi.result = define(phi.result);
    for (Op& op : std::exchange(block.ops, {})) {
      if (op.kind == Op::Kind::undefined) {
        current_[op.defs[0].value] = no_value;
      } else if (is_register_copy(function_, op)) {
        current_[op.defs[0].value] = current_[op.uses[0].value];
      } else {
        for (ValueRef& use : op.uses) use.value = value_to_read(block, use.value);
        for (ValueRef& def : op.defs) def.value = define(def.value, op.instruction);
        block.ops.push_back(std::move(op));
      }
    }
    at_exit_[id].reserve(liveness_.out[id].size());
    for (const Value reg : liveness_.out[id]) at_exit_[id].push_back(current_[reg]);
  }

  // Each read of garbage gets a value of its own, which is live for that moment only.
  Value value_to_read(Block& block, Value reg) {
    if (current_[reg] != no_value) return current_[reg];
    const Value garbage = function_.add_version(reg);
    block.ops.push_back(Op::undefined(garbage));
    return garbage;
  }

  ir::Function& function_;
  const Liveness& liveness_;
  // By register.
  std::vector<Value> current_;
  std::vector<bool> named_;
  std::vector<std::vector<Value>> at_exit_;  // parallel to liveness_.out
};

// A phi whose operands are only one value and the phi itself is replaced by that value.
void remove_trivial_phis(ir::Function& function) {
  std::vector<Value> replacement(function.values.size());
  std::iota(replacement.begin(), replacement.end(), 0);
  const auto resolve = [&](Value& value) {
    while (value != no_value && replacement[value] != value) value = replacement[value];
  };
  const auto replace_if_trivial = [&](Phi& phi) {
    std::ranges::for_each(phi.operands, resolve);
    const auto other = std::ranges::find_if(phi.operands, [&](Value operand) { return operand != phi.result; });
    const auto agrees = [&](Value operand) { return operand == phi.result || operand == *other; };
    if (*other == no_value || !std::ranges::all_of(phi.operands, agrees)) return false;
    replacement[phi.result] = *other;
    return true;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (Block& block : function.blocks) changed |= std::erase_if(block.phis, replace_if_trivial) > 0;
  }
  for (Block& block : function.blocks) {
    for (Op& op : block.ops) {
      for (ValueRef& use : op.uses) resolve(use.value);
    }
  }
}

}  // namespace

void convert_to_ssa(ir::Function& function) {
  const Liveness liveness = liveness_of(function);
  place_phis(function, liveness);
  Renamer(function, liveness).run();
  remove_trivial_phis(function);
}

void remove_dead_values(ir::Function& function) {
  std::vector<const Op*> ops(function.values.size());
  std::vector<const Phi*> phis(function.values.size());
  std::vector<bool> needed(function.values.size());
  std::vector<Value> work;
  const auto need = [&](Value value) {
    if (value == no_value || needed[value]) return;
    needed[value] = true;
    work.push_back(value);
  };
  const auto need_sources = [&](const Op& op) { std::ranges::for_each(op.uses, need, &ValueRef::value); };

  for (const Block& block : function.blocks) {
    for (const Phi& phi : block.phis) phis[phi.result] = &phi;
    for (const Op& op : block.ops) {
      for (const ValueRef& def : op.defs) ops[def.value] = &op;
      if (!op.movable) need_sources(op);
    }
  }
  while (!work.empty()) {
    const Value value = work.back();
    work.pop_back();
    if (ops[value] != nullptr) need_sources(*ops[value]);
    if (phis[value] != nullptr) std::ranges::for_each(phis[value]->operands, need);
  }
  for (Block& block : function.blocks) {
    std::erase_if(block.phis, [&](const Phi& phi) { return !needed[phi.result]; });
    std::erase_if(block.ops, [&](const Op& op) {
      return op.movable && std::ranges::none_of(op.defs, [&](const ValueRef& def) { return needed[def.value]; });
    });
  }
}

}  // namespace ptxemu::allocator
