// Pinning (precolouring): the values that wgmma holds get fixed registers, which no later pass can change.
#include "allocator/passes/pinning.h"

#include <boost/dynamic_bitset.hpp>
#include <unordered_map>
#include <utility>

#include "allocator/analysis/liveness.h"
#include "allocator/ir/instructions.h"

namespace ptxemu::allocator {
namespace {

using isa::RegisterSet;
using SetsByBlock = std::vector<isa::BlockFacts<RegisterSet>>;

// The values that wgmma instructions hold, numbered in order of first mention.
struct ProductOperands {
  explicit ProductOperands(const ir::Function& function) {
    for (const Block& block : function.blocks) {
      for (const Op& op : block.ops) {
        for (const Value value : isa::registers_held_by(function.instruction(op))) {
          if (numbers.try_emplace(value, values.size()).second) values.push_back(value);
        }
      }
    }
  }

  std::vector<Value> values;
  std::unordered_map<Value, std::size_t> numbers;
};

SetsByBlock held_in(const ir::Function& function) {
  std::vector<isa::FlowBlock> flow_blocks;
  for (const Block& block : function.blocks) {
    isa::FlowBlock& flow_block = flow_blocks.emplace_back();
    flow_block.successors.assign(block.successors.begin(), block.successors.end());
    for (const Op& op : block.ops) flow_block.instructions.push_back(&function.instruction(op));
  }
  return isa::held_registers(flow_blocks);
}

// The wgmma operands that are live before each operation.
SetsByBlock live_in(const ir::Function& function, const ProductOperands& operands) {
  const Liveness liveness = liveness_of(function, File::general);
  SetsByBlock sets(function.blocks.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const std::vector<Op>& ops = function.blocks[id].ops;
    RegisterSet live;
    const auto add = [&](Value value) {
      if (operands.numbers.contains(value)) live.insert(value);
    };
    std::ranges::for_each(liveness.out[id], add);
    sets[id].during.resize(ops.size());
    for (std::size_t i = ops.size(); i-- > 0;) {
      for (const ValueRef& def : ops[i].defs) live.erase(def.value);
      std::ranges::for_each(ops[i].uses, add, &ValueRef::value);
      sets[id].during[i] = live;
    }
    sets[id].at_entry = std::move(live);
  }
  return sets;
}

// The wgmma operands that occupy their registers at each operation: those that are live, written or held.
SetsByBlock present_in(const ir::Function& function, const ProductOperands& operands) {
  SetsByBlock sets = live_in(function, operands);
  SetsByBlock held = held_in(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    sets[id].at_entry.merge(held[id].at_entry);
    for (std::size_t i = 0; i < sets[id].during.size(); ++i) {
      sets[id].during[i].merge(held[id].during[i]);
      for (const ValueRef& def : function.blocks[id].ops[i].defs) {
        if (operands.numbers.contains(def.value)) sets[id].during[i].insert(def.value);
      }
    }
  }
  return sets;
}

// The interference graph of the wgmma operands, indexed by their numbers.
std::vector<boost::dynamic_bitset<>> conflicts_among(const ProductOperands& operands, const SetsByBlock& present) {
  const boost::dynamic_bitset<> none(operands.values.size());
  std::vector conflicts(operands.values.size(), none);
  const RegisterSet* last = nullptr;
  const auto note = [&](const RegisterSet& together) {
    if (last != nullptr && *last == together) return;
    last = &together;
    boost::dynamic_bitset<> all = none;
    for (const Value value : together) all.set(operands.numbers.at(value));
    for (const Value value : together) conflicts[operands.numbers.at(value)] |= all;
  };
  for (const isa::BlockFacts<RegisterSet>& block : present) {
    note(block.at_entry);
    std::ranges::for_each(block.during, note);
  }
  return conflicts;
}

// Each operand takes the lowest free register whatever the cap, so what fits one cap fits every larger one.
void choose_pinned_registers(ir::Function& function, const ProductOperands& operands, const SetsByBlock& present) {
  const std::vector<boost::dynamic_bitset<>> conflicts = conflicts_among(operands, present);
  for (std::size_t number = 0; number < operands.values.size(); ++number) {
    RegisterMask taken;
    for (std::size_t other = 0; other < number; ++other) {
      if (conflicts[number][other]) taken.set(*function.values[operands.values[other]].pinned_reg);
    }
    // Register 255 is past every cap, so an operand that overflows into it is refused later.
    RegisterNumber reg = 0;
    while (reg < most_registers && taken[reg]) ++reg;
    function.values[operands.values[number]].pinned_reg = reg;
  }
}

class ProductCopier {
 public:
  ProductCopier(const isa::Module& module, ir::Function& function)
      : module_(module),
        function_(function),
        operands_(function),
        held_(held_in(function)),
        live_(live_in(function, operands_)) {
    for (const Value value : operands_.values) pinned_copies_[value] = function.add_version(value);
  }

  void run() && {
    std::vector<RegisterSet> exits(function_.blocks.size());
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      Block& block = function_.blocks[id];
      current_ = block.predecessors.size() == 1 ? exits[block.predecessors[0]] : held_[id].at_entry;
      std::vector<Op> ops = std::exchange(block.ops, {});
      for (std::size_t i = 0; i < ops.size(); ++i) {
        anchor_ = ops[i].instruction;
        change_to(held_[id].during[i], live_[id].during[i], block.ops);
        rename(ops[i]);
        block.ops.push_back(std::move(ops[i]));
      }
      if (function_.is_join_edge(block)) {
        change_to(held_[block.successors[0]].at_entry, live_[block.successors[0]].at_entry, block.ops);
      }
      exits[id] = current_;
    }
  }

 private:
  void change_to(const RegisterSet& held, const RegisterSet& live, std::vector<Op>& ops) {
    const auto copy = [&](Value to, Value from) {
      OpWriter(module_, function_, ops)
          .for_value(anchor_, isa::Origin::Kind::copy, from)
          .add(make_copy(isa::Type::b32, register_operand(to), register_operand(from)));
    };
    for (const Value value : std::views::reverse(current_)) {
      if (!held.contains(value) && live.contains(value)) copy(value, pinned_copies_.at(value));
    }
    for (const Value value : held) {
      if (!current_.contains(value) && live.contains(value)) copy(pinned_copies_.at(value), value);
    }
    current_ = held;
  }

  void rename(Op& op) {
    const auto to_pinned_copy = [&](Value& value) {
      if (current_.contains(value)) value = pinned_copies_.at(value);
    };
    isa::for_each_register(function_.ptx.body[op.instruction], [&](Value& name, isa::Role) { to_pinned_copy(name); });
    for (Op::ValueRefs* refs : {&op.uses, &op.defs}) {
      std::ranges::for_each(*refs, to_pinned_copy, &ValueRef::name);
      std::ranges::for_each(*refs, to_pinned_copy, &ValueRef::value);
    }
  }

  const isa::Module& module_;
  ir::Function& function_;
  ProductOperands operands_;
  SetsByBlock held_;
  SetsByBlock live_;
  std::unordered_map<Value, Value> pinned_copies_;
  RegisterSet current_;  // the values that are now in their pinned copies
  std::optional<std::uint32_t> anchor_;
};

}  // namespace

bool has_products(const ir::Function& function) {
  return std::ranges::any_of(function.ptx.body, isa::is_asynchronous_product);
}

void copy_around_products(const isa::Module& module, ir::Function& function) { ProductCopier(module, function).run(); }

PinnedRegisters pin_held_values(ir::Function& function) {
  PinnedRegisters pins;
  for (const Block& block : function.blocks) pins.push_back({.during = std::vector<RegisterMask>(block.ops.size())});
  if (!has_products(function)) return pins;

  const ProductOperands operands(function);
  const SetsByBlock present = present_in(function, operands);
  choose_pinned_registers(function, operands, present);
  const auto registers_of = [&](const RegisterSet& values) {
    RegisterMask pinned;
    for (const Value value : values) pinned.set(*function.values[value].pinned_reg);
    return pinned;
  };
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    pins[id].at_entry = registers_of(present[id].at_entry);
    std::ranges::transform(present[id].during, pins[id].during.begin(), registers_of);
    for (Op& op : function.blocks[id].ops) hide_pinned_values(function, op);
  }
  return pins;
}

}  // namespace ptxemu::allocator
