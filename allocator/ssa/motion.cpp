// Moving pure operations: first down to the blocks that use them, then within each crowded block.
#include "allocator/ssa/motion.h"

#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "allocator/code/liveness.h"
#include "allocator/ssa/dominators.h"
#include "allocator/ssa/orders.h"
#include "allocator/ssa/residency.h"
#include "isa/allocated_form.h"

namespace ptxemu::allocator {
namespace {

class Sinker {
 public:
  Sinker(Code& code, const Recipes& recipes)
      : code_(code), recipes_(recipes), liveness_(liveness_of(code)), dominators_(code), needed_(code.values.size()) {}

  // Last operation first, so that a chain of them sinks together.
  void run() && {
    for (const Block& block : code_.blocks) {
      for (const Phi& phi : block.phis) {
        for (std::size_t edge = 0; edge < phi.operands.size(); ++edge)
          note_use(phi.operands[edge], block.predecessors[edge]);
      }
    }
    std::vector<std::vector<Op>> reversed(code_.blocks.size());
    for (BlockId id = code_.blocks.size(); id-- > 0;) {
      for (Op& op : std::views::reverse(code_.blocks[id].ops)) {
        const BlockId to = destination(op, id);
        for (const Access& use : op.uses) note_use(use.value, to);
        reversed[to].push_back(std::move(op));
      }
    }
    for (BlockId id = 0; id < reversed.size(); ++id) {
      code_.blocks[id].ops.assign(std::make_move_iterator(reversed[id].rbegin()),
                                  std::make_move_iterator(reversed[id].rend()));
    }
  }

 private:
  void note_use(Value value, BlockId id) {
    if (value != no_value) needed_[value] = dominators_.common(needed_[value].value_or(id), id);
  }

  bool runs_no_more_often(BlockId id, BlockId than) const {
    std::optional<isa::LoopId> loop = code_.blocks[than].loop;
    while (loop && loop != code_.blocks[id].loop) loop = code_.input_flow.loops[*loop].parent;
    return loop == code_.blocks[id].loop;
  }

  // Whether the sources that would live longer take no more room than the results that would not.
  bool pays(const Op& op, BlockId to) const {
    std::int64_t gain = 0;
    for (const Access& def : op.defs) gain += code_.file(def.value) == File::general ? code_.width(def.value) : 0;
    for (const Access& use : op.uses) {
      if (std::ranges::binary_search(liveness_.in[to], use.value) || recipes_.length_from_nothing(use.value)) continue;
      gain -= code_.width(use.value);
    }
    return gain >= 0;
  }

  BlockId destination(const Op& op, BlockId from) const {
    // A predicate is cheap to hold, but there is room for few.
    const auto is_predicate = [&](const Access& access) { return code_.file(access.value) == File::predicate; };
    if (!op.movable || op.defs.size() != 1 || std::ranges::any_of(op.uses, is_predicate) || is_predicate(op.defs[0]))
      return from;
    for (BlockId to = needed_[op.defs[0].value].value_or(from); to != from; to = dominators_.parent(to)) {
      if (code_.blocks[to].source && runs_no_more_often(to, from) && pays(op, to)) return to;
    }
    return from;
  }

  Code& code_;
  const Recipes& recipes_;
  Liveness liveness_;
  Dominators dominators_;
  std::vector<std::optional<BlockId>> needed_;  // by value: the last block that comes before all its uses
};

// For each block, the phi operands that it defines.
std::vector<std::vector<Replacement>> replacements_in(const Code& code) {
  std::vector<std::optional<BlockId>> defined_in(code.values.size());
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    for (const Op& op : code.blocks[id].ops) {
      for (const Access& def : op.defs) defined_in[def.value] = id;
    }
  }
  std::vector<std::vector<Replacement>> replacements(code.blocks.size());
  for (const Block& block : code.blocks) {
    for (const Phi& phi : block.phis) {
      for (const Value operand : phi.operands) {
        if (operand != no_value && defined_in[operand])
          replacements[*defined_in[operand]].push_back({phi.result, operand});
      }
    }
  }
  return replacements;
}

// The replacements whose new value is made while the old one is still to be read.
std::vector<Replacement> overlapping(std::vector<Replacement> replacements, const std::vector<Op>& ops) {
  if (replacements.empty()) return replacements;
  std::unordered_map<Value, std::size_t> written;
  std::unordered_map<Value, std::size_t> last_read;
  for (const auto& [old_value, new_value] : replacements) written[new_value] = last_read[old_value] = 0;
  const auto note = [](auto& positions, const Op::Accesses& accesses, std::size_t position) {
    for (const Access& access : accesses) {
      if (const auto found = positions.find(access.value); found != positions.end()) found->second = position;
    }
  };
  for (std::size_t i = 0; i < ops.size(); ++i) {
    note(last_read, ops[i].uses, i);
    note(written, ops[i].defs, i);
  }
  std::erase_if(replacements,
                [&](const Replacement& each) { return last_read[each.old_value] <= written[each.new_value]; });
  return replacements;
}

// Tries orders on a block and keeps the one that would spill least.
class Scheduler {
 public:
  Scheduler(Code& code, const Recipes& recipes)
      : code_(code),
        recipes_(recipes),
        liveness_(liveness_of(code)),
        next_uses_(next_uses_of(code, liveness_, {})),
        replacements_(replacements_in(code)),
        residency_(code, recipes, {}),
        live_(code) {}

  void run() && {
    const std::vector<std::uint32_t> pressures = block_pressures(code_, liveness_, File::general);
    for (BlockId id = 0; id < code_.blocks.size(); ++id) {
      if (pressures[id] > code_.cap && code_.blocks[id].ops.size() > 1) improve(id);
    }
  }

 private:
  void improve(BlockId id) {
    const int most_rounds = code_.is_huge() ? 1 : 3;
    double cost = cost_of(id, code_.blocks[id].ops);
    for (int round = 0; round < most_rounds; ++round) {
      const double before = cost;
      if (!replacements_[id].empty()) cost = try_orders(id, replacements_[id], cost);
      cost = try_orders(id, {}, cost);
      if (cost == before) break;
    }
  }

  // Returns the cost of the order that the block is left in.
  double try_orders(BlockId id, const std::vector<Replacement>& replacements, double least) {
    Block& block = code_.blocks[id];
    const std::vector<Op> start = block.ops;
    std::vector<Op> ops;
    for (const Order& order : candidate_orders({code_, recipes_, block, liveness_.out[id], replacements})) {
      ops.clear();
      for (const std::uint32_t index : order) ops.push_back(start[index]);
      const double cost = cost_of(id, ops);
      if (cost < least) std::swap(block.ops, ops);
      least = std::min(least, cost);
    }
    return least;
  }

  // Bytes of spill code if the block stood alone, and a little for instructions and for pressure.
  double cost_of(BlockId id, const std::vector<Op>& ops) {
    std::uint32_t predicates = 0;
    double crowding = 0;
    walk_backward(ops, liveness_.out[id], live_, [&](const Op& op, const ValueSet& after) {
      predicates = std::max(predicates, demand_of(code_, op, after, File::predicate).peak());
      crowding += after.width(File::general);
    });

    const RoomId room = code_.blocks[id].room;
    std::vector<NextUse> by_distance = next_uses_.at_entry[id];
    std::ranges::stable_sort(by_distance, {}, &NextUse::distance);
    std::vector<Value> entry;
    std::unordered_set<Value> stored;
    std::uint32_t width = 0;
    for (const NextUse& use : by_distance) {
      width += code_.width(use.value);
      if (width <= code_.size_of(room)) {
        entry.push_back(use.value);
      } else {
        stored.insert(use.value);
        residency_.note_stored(use.value);
      }
    }

    // A predicate too many costs no memory, but it does cost a few instructions.
    double bytes = predicates - std::min(predicates, isa::physical_predicates);
    const auto reload = [&](Value value) {
      bytes += isa::bytes_of(code_.type(value)) * (stored.insert(value).second ? 2 : 1);
    };
    const std::vector<Op> spilled = residency_.run(room, entry, ops, next_uses_.at_exit[id]);
    for (const Op& op : spilled) {
      if (op.kind == Op::Kind::reload) reload(op.defs[0].value);
    }
    for (const NextUse& use : next_uses_.at_exit[id]) {
      if (!residency_.resident().contains(use.value) && !recipes_.length_from_nothing(use.value)) reload(use.value);
    }
    for (const auto& [old_value, new_value] : overlapping(replacements_[id], ops)) {
      // A copy between registers, or from slot to slot.
      bytes += stored.contains(new_value) ? 2 * isa::bytes_of(code_.type(new_value)) : instruction_cost;
    }
    for (const Value value : stored) residency_.note_stored(value, false);
    return bytes +
           instruction_cost * (static_cast<double>(spilled.size()) + crowding / static_cast<double>(ops.size()));
  }

  Code& code_;
  const Recipes& recipes_;
  Liveness liveness_;
  NextUses next_uses_;
  std::vector<std::vector<Replacement>> replacements_;
  Residency residency_;
  ValueSet live_;
};

}  // namespace

void move_toward_uses(Code& code) {
  const Recipes recipes(code);
  Sinker(code, recipes).run();
  Scheduler(code, recipes).run();
}

}  // namespace ptxemu::allocator
