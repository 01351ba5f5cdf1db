// Giving the registers that wgmma holds places of their own, which no later pass can change.
#include "allocator/code/pinning.h"

#include <boost/dynamic_bitset.hpp>
#include <unordered_map>
#include <utility>

#include "allocator/code/instructions.h"
#include "allocator/code/liveness.h"

namespace ptxemu::allocator {
namespace {

using isa::RegisterSet;
using SetsByBlock = std::vector<isa::Along<RegisterSet>>;

// The values that products hold, numbered in the order in which they name them.
struct Operands {
  explicit Operands(const Code& code) {
    for (const Block& block : code.blocks) {
      for (const Op& op : block.ops) {
        for (const Value value : isa::registers_held_by(code.instruction(op))) {
          if (numbers.try_emplace(value, values.size()).second) values.push_back(value);
        }
      }
    }
  }

  std::vector<Value> values;
  std::unordered_map<Value, std::size_t> numbers;
};

SetsByBlock held_in(const Code& code) {
  std::vector<isa::Stretch> stretches;
  for (const Block& block : code.blocks) {
    isa::Stretch& stretch = stretches.emplace_back();
    stretch.successors.assign(block.successors.begin(), block.successors.end());
    for (const Op& op : block.ops) stretch.instructions.push_back(&code.instruction(op));
  }
  return isa::held_registers(stretches);
}

// Those of the operands that are live before each operation.
SetsByBlock live_in(const Code& code, const Operands& operands) {
  const Liveness liveness = liveness_of(code, File::general);
  SetsByBlock sets(code.blocks.size());
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    const std::vector<Op>& ops = code.blocks[id].ops;
    RegisterSet live;
    const auto add = [&](Value value) {
      if (operands.numbers.contains(value)) live.insert(value);
    };
    std::ranges::for_each(liveness.out[id], add);
    sets[id].during.resize(ops.size());
    for (std::size_t i = ops.size(); i-- > 0;) {
      for (const Access& def : ops[i].defs) live.erase(def.value);
      std::ranges::for_each(ops[i].uses, add, &Access::value);
      sets[id].during[i] = live;
    }
    sets[id].at_entry = std::move(live);
  }
  return sets;
}

// Those that need their registers: they are live, written or held.
SetsByBlock present_in(const Code& code, const Operands& operands) {
  SetsByBlock sets = live_in(code, operands);
  SetsByBlock held = held_in(code);
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    sets[id].at_entry.merge(held[id].at_entry);
    for (std::size_t i = 0; i < sets[id].during.size(); ++i) {
      sets[id].during[i].merge(held[id].during[i]);
      for (const Access& def : code.blocks[id].ops[i].defs) {
        if (operands.numbers.contains(def.value)) sets[id].during[i].insert(def.value);
      }
    }
  }
  return sets;
}

// By the operands' numbers: those that are ever present together.
std::vector<boost::dynamic_bitset<>> conflicts_among(const Operands& operands, const SetsByBlock& present) {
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
  for (const isa::Along<RegisterSet>& block : present) {
    note(block.at_entry);
    std::ranges::for_each(block.during, note);
  }
  return conflicts;
}

// Each takes the lowest that is free, whatever the cap, so a larger cap never fits less.
void choose_homes(Code& code, const Operands& operands, const SetsByBlock& present) {
  const std::vector<boost::dynamic_bitset<>> conflicts = conflicts_among(operands, present);
  for (std::size_t number = 0; number < operands.values.size(); ++number) {
    RegisterMask taken;
    for (std::size_t other = 0; other < number; ++other) {
      if (conflicts[number][other]) taken.set(*code.values[operands.values[other]].home);
    }
    // No cap takes in the last place, so what overflows into it is refused later.
    Place place = 0;
    while (place < most_registers && taken[place]) ++place;
    code.values[operands.values[number]].home = place;
  }
}

class Copier {
 public:
  Copier(const isa::Module& module, Code& code)
      : module_(module), code_(code), operands_(code), held_(held_in(code)), live_(live_in(code, operands_)) {
    for (const Value value : operands_.values) twins_[value] = code.add_version(value);
  }

  void run() && {
    std::vector<RegisterSet> exits(code_.blocks.size());
    for (BlockId id = 0; id < code_.blocks.size(); ++id) {
      Block& block = code_.blocks[id];
      current_ = block.predecessors.size() == 1 ? exits[block.predecessors[0]] : held_[id].at_entry;
      std::vector<Op> ops = std::exchange(block.ops, {});
      for (std::size_t i = 0; i < ops.size(); ++i) {
        anchor_ = ops[i].instruction;
        change_to(held_[id].during[i], live_[id].during[i], block.ops);
        rename(ops[i]);
        block.ops.push_back(std::move(ops[i]));
      }
      if (code_.is_join_edge(block)) {
        change_to(held_[block.successors[0]].at_entry, live_[block.successors[0]].at_entry, block.ops);
      }
      exits[id] = current_;
    }
  }

 private:
  void change_to(const RegisterSet& held, const RegisterSet& live, std::vector<Op>& ops) {
    const auto copy = [&](Value to, Value from) {
      OpWriter(module_, code_, ops)
          .serving(anchor_, isa::Origin::Kind::copy, from)
          .add(make_copy(isa::Type::b32, register_operand(to), register_operand(from)));
    };
    for (const Value value : std::views::reverse(current_)) {
      if (!held.contains(value) && live.contains(value)) copy(value, twins_.at(value));
    }
    for (const Value value : held) {
      if (!current_.contains(value) && live.contains(value)) copy(twins_.at(value), value);
    }
    current_ = held;
  }

  void rename(Op& op) {
    const auto to_twin = [&](Value& value) {
      if (current_.contains(value)) value = twins_.at(value);
    };
    isa::for_each_register(code_.function.body[op.instruction], [&](Value& name, isa::Role) { to_twin(name); });
    for (Op::Accesses* accesses : {&op.uses, &op.defs}) {
      std::ranges::for_each(*accesses, to_twin, &Access::name);
      std::ranges::for_each(*accesses, to_twin, &Access::value);
    }
  }

  const isa::Module& module_;
  Code& code_;
  Operands operands_;
  SetsByBlock held_;
  SetsByBlock live_;
  std::unordered_map<Value, Value> twins_;
  RegisterSet current_;  // the values that are in their twins
  std::optional<std::uint32_t> anchor_;
};

}  // namespace

bool has_products(const Code& code) { return std::ranges::any_of(code.function.body, isa::is_asynchronous_product); }

void copy_around_products(const isa::Module& module, Code& code) { Copier(module, code).run(); }

Pins pin_held_values(Code& code) {
  Pins pins;
  for (const Block& block : code.blocks) pins.push_back({.during = std::vector<RegisterMask>(block.ops.size())});
  if (!has_products(code)) return pins;

  const Operands operands(code);
  const SetsByBlock present = present_in(code, operands);
  choose_homes(code, operands, present);
  const auto homes_of = [&](const RegisterSet& values) {
    RegisterMask homes;
    for (const Value value : values) homes.set(*code.values[value].home);
    return homes;
  };
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    pins[id].at_entry = homes_of(present[id].at_entry);
    std::ranges::transform(present[id].during, pins[id].during.begin(), homes_of);
    for (Op& op : code.blocks[id].ops) hide_pinned_values(code, op);
  }
  return pins;
}

}  // namespace ptxemu::allocator
