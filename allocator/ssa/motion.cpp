// Code motion: pure operations first sink to the blocks that use them, and then each block over the cap is rescheduled.
#include "allocator/ssa/motion.h"

#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "allocator/analysis/dominators.h"
#include "allocator/analysis/liveness.h"
#include "allocator/ssa/orders.h"
#include "allocator/ssa/resident_set.h"
#include "isa/allocated_form.h"

namespace ptxemu::allocator {
namespace {

class Sinker {
 public:
  Sinker(ir::Function& function, const Rematerialization& remat)
      : function_(function),
        remat_(remat),
        liveness_(liveness_of(function)),
        dominators_(function),
        needed_(function.values.size()) {}

  // Visits the last operation first, so that a chain of operations sinks together.
  void run() && {
    for (const Block& block : function_.blocks) {
      for (const Phi& phi : block.phis) {
        for (std::size_t edge = 0; edge < phi.operands.size(); ++edge)
          note_use(phi.operands[edge], block.predecessors[edge]);
      }
    }
    std::vector<std::vector<Op>> reversed(function_.blocks.size());
    for (BlockId id = function_.blocks.size(); id-- > 0;) {
      for (Op& op : std::views::reverse(function_.blocks[id].ops)) {
        const BlockId to = destination(op, id);
        for (const ValueRef& use : op.uses) note_use(use.value, to);
        reversed[to].push_back(std::move(op));
      }
    }
    for (BlockId id = 0; id < reversed.size(); ++id) {
      function_.blocks[id].ops.assign(std::make_move_iterator(reversed[id].rbegin()),
                                      std::make_move_iterator(reversed[id].rend()));
    }
  }

 private:
  void note_use(Value value, BlockId id) {
    if (value != no_value) needed_[value] = dominators_.common(needed_[value].value_or(id), id);
  }

  bool runs_no_more_often(BlockId id, BlockId than) const {
    std::optional<isa::LoopId> loop = function_.blocks[than].loop;
    while (loop && loop != function_.blocks[id].loop) loop = function_.input_flow.loops[*loop].parent;
    return loop == function_.blocks[id].loop;
  }

  // Whether sinking saves at least as many registers on the results as it costs on the sources.
  bool pays(const Op& op, BlockId to) const {
    std::int64_t gain = 0;
    for (const ValueRef& def : op.defs)
      gain += function_.file(def.value) == File::general ? function_.width(def.value) : 0;
    for (const ValueRef& use : op.uses) {
      if (std::ranges::binary_search(liveness_.in[to], use.value) || remat_.length_from_nothing(use.value)) continue;
      gain -= function_.width(use.value);
    }
    return gain >= 0;
  }

  BlockId destination(const Op& op, BlockId from) const {
    // Operations on predicates stay where they are: a predicate is cheap to hold, but the file has few.
    const auto is_predicate = [&](const ValueRef& ref) { return function_.file(ref.value) == File::predicate; };
    if (!op.movable || op.defs.size() != 1 || std::ranges::any_of(op.uses, is_predicate) || is_predicate(op.defs[0]))
      return from;
    for (BlockId to = needed_[op.defs[0].value].value_or(from); to != from; to = dominators_.parent(to)) {
      if (function_.blocks[to].source && runs_no_more_often(to, from) && pays(op, to)) return to;
    }
    return from;
  }

  ir::Function& function_;
  const Rematerialization& remat_;
  Liveness liveness_;
  Dominators dominators_;
  std::vector<std::optional<BlockId>> needed_;  // by value: the nearest common dominator of its uses
};

// For each block, the phi operands that it defines.
std::vector<std::vector<PhiUpdate>> phi_updates_in(const ir::Function& function) {
  std::vector<std::optional<BlockId>> defined_in(function.values.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (const Op& op : function.blocks[id].ops) {
      for (const ValueRef& def : op.defs) defined_in[def.value] = id;
    }
  }
  std::vector<std::vector<PhiUpdate>> updates(function.blocks.size());
  for (const Block& block : function.blocks) {
    for (const Phi& phi : block.phis) {
      for (const Value operand : phi.operands) {
        if (operand != no_value && defined_in[operand]) updates[*defined_in[operand]].push_back({phi.result, operand});
      }
    }
  }
  return updates;
}

// The phi updates whose new value is defined while the old one still has a read to come.
std::vector<PhiUpdate> overlapping(std::vector<PhiUpdate> updates, const std::vector<Op>& ops) {
  if (updates.empty()) return updates;
  std::unordered_map<Value, std::size_t> written;
  std::unordered_map<Value, std::size_t> last_read;
  for (const auto& [old_value, new_value] : updates) written[new_value] = last_read[old_value] = 0;
  const auto note = [](auto& positions, const Op::ValueRefs& refs, std::size_t position) {
    for (const ValueRef& ref : refs) {
      if (const auto found = positions.find(ref.value); found != positions.end()) found->second = position;
    }
  };
  for (std::size_t i = 0; i < ops.size(); ++i) {
    note(last_read, ops[i].uses, i);
    note(written, ops[i].defs, i);
  }
  std::erase_if(updates, [&](const PhiUpdate& each) { return last_read[each.old_value] <= written[each.new_value]; });
  return updates;
}

// Tries orders on a block and keeps the one that would spill least.
class Scheduler {
 public:
  Scheduler(ir::Function& function, const Rematerialization& remat)
      : function_(function),
        remat_(remat),
        liveness_(liveness_of(function)),
        next_uses_(next_uses_of(function, liveness_, {})),
        updates_(phi_updates_in(function)),
        resident_set_(function, remat, {}),
        live_(function) {}

  void run() && {
    const std::vector<std::uint32_t> pressures = block_pressures(function_, liveness_, File::general);
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      if (pressures[id] > function_.cap && function_.blocks[id].ops.size() > 1) improve(id);
    }
  }

 private:
  void improve(BlockId id) {
    const int most_rounds = function_.is_huge() ? 1 : 3;
    double cost = cost_of(id, function_.blocks[id].ops);
    for (int round = 0; round < most_rounds; ++round) {
      const double before = cost;
      if (!updates_[id].empty()) cost = try_orders(id, updates_[id], cost);
      cost = try_orders(id, {}, cost);
      if (cost == before) break;
    }
  }

  // Returns the cost of the order that the block is left in.
  double try_orders(BlockId id, const std::vector<PhiUpdate>& updates, double least) {
    Block& block = function_.blocks[id];
    const std::vector<Op> start = block.ops;
    std::vector<Op> ops;
    for (const OpOrder& order : candidate_orders({function_, remat_, block, liveness_.out[id], updates})) {
      ops.clear();
      for (const std::uint32_t index : order) ops.push_back(start[index]);
      const double cost = cost_of(id, ops);
      if (cost < least) std::swap(block.ops, ops);
      least = std::min(least, cost);
    }
    return least;
  }

  // Estimates the bytes of spill code for the block alone, plus a little for instructions and for pressure.
  double cost_of(BlockId id, const std::vector<Op>& ops) {
    std::uint32_t predicates = 0;
    double total_pressure = 0;
    walk_backward(ops, liveness_.out[id], live_, [&](const Op& op, const ValueSet& after) {
      predicates = std::max(predicates, pressure_at(function_, op, after, File::predicate).peak());
      total_pressure += after.width(File::general);
    });

    const AllocatableSetId allocatable = function_.blocks[id].allocatable;
    std::vector<NextUse> by_distance = next_uses_.at_entry[id];
    std::ranges::stable_sort(by_distance, {}, &NextUse::distance);
    std::vector<Value> entry;
    std::unordered_set<Value> stored;
    std::uint32_t width = 0;
    for (const NextUse& use : by_distance) {
      width += function_.width(use.value);
      if (width <= function_.size_of(allocatable)) {
        entry.push_back(use.value);
      } else {
        stored.insert(use.value);
        resident_set_.note_stored(use.value);
      }
    }

    // Each excess predicate costs a few instructions, but no memory.
    double bytes = predicates - std::min(predicates, isa::physical_predicates);
    const auto reload = [&](Value value) {
      bytes += isa::bytes_of(function_.type(value)) * (stored.insert(value).second ? 2 : 1);
    };
    const std::vector<Op> spilled = resident_set_.run(allocatable, entry, ops, next_uses_.at_exit[id]);
    for (const Op& op : spilled) {
      if (op.kind == Op::Kind::reload) reload(op.defs[0].value);
    }
    for (const NextUse& use : next_uses_.at_exit[id]) {
      if (!resident_set_.resident().contains(use.value) && !remat_.length_from_nothing(use.value)) reload(use.value);
    }
    for (const auto& [old_value, new_value] : overlapping(updates_[id], ops)) {
      // A copy between registers, or from slot to slot.
      bytes += stored.contains(new_value) ? 2 * isa::bytes_of(function_.type(new_value)) : instruction_cost;
    }
    for (const Value value : stored) resident_set_.note_stored(value, false);
    return bytes +
           instruction_cost * (static_cast<double>(spilled.size()) + total_pressure / static_cast<double>(ops.size()));
  }

  ir::Function& function_;
  const Rematerialization& remat_;
  Liveness liveness_;
  NextUses next_uses_;
  std::vector<std::vector<PhiUpdate>> updates_;
  ResidentSet resident_set_;
  ValueSet live_;
};

}  // namespace

void move_toward_uses(ir::Function& function) {
  const Rematerialization remat(function);
  Sinker(function, remat).run();
  Scheduler(function, remat).run();
}

}  // namespace ptxemu::allocator
