// Spilling. A pass chooses which values are in registers at each block's entry, runs the block through ResidentSet,
// adds fix-up code on the edges into joins, and stores each reloaded value once.
//
// A value that enters a loop in a register but is evicted before the back edge only costs a reload there, so the next
// pass leaves it in memory. That pass also knows which values get stored in any case. The cheapest pass wins.
#include "allocator/ssa/spiller.h"

#include <array>
#include <cmath>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "allocator/analysis/dominators.h"
#include "allocator/ssa/phi_stores.h"
#include "allocator/ssa/resident_set.h"

namespace ptxemu::allocator {
namespace {

// What all passes share.
struct SpillProblem {
  ir::Function& function;  // no pass changes its blocks
  const Liveness& liveness;
  const Rematerialization& remat;
  Webs& webs;
  Dominators dominators;
  std::size_t input_values = 0;
};

// What one pass tells the next.
struct PassFeedback {
  KeptInMemory in_memory;
  std::vector<bool> stored;  // by value

  bool was_stored(Value value) const { return value < stored.size() && stored[value]; }
  bool operator==(const PassFeedback&) const = default;
};

bool holds(const std::vector<Value>& sorted, Value value) { return std::ranges::binary_search(sorted, value); }

class SpillPass {
 public:
  SpillPass(SpillProblem& problem, EvictionPolicy policy, const PassFeedback& feedback)
      : problem_(problem),
        function_(problem.function),
        feedback_(feedback),
        next_uses_(next_uses_of(function_, problem.liveness, feedback.in_memory)),
        resident_set_(function_, problem.remat, policy),
        blocks_(function_.blocks),
        entries_(blocks_.size()),
        exits_(blocks_.size()),
        edge_reloads_(blocks_.size()) {}

  std::vector<Block> run(PassFeedback& next) && {
    for (Value value = 0; value < feedback_.stored.size(); ++value) {
      resident_set_.note_stored(value, feedback_.stored[value]);
    }
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      entries_[id] = choose_entry(id);
      std::vector<Op> ops = std::exchange(blocks_[id].ops, {});
      append(id, resident_set_.run(blocks_[id].allocatable, entries_[id], ops, next_uses_.at_exit[id]));
      exits_[id] = resident_set_.resident().values();
      std::ranges::sort(exits_[id]);
    }
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      if (!blocks_[id].is_join()) continue;
      for (std::size_t edge = 0; edge < blocks_[id].predecessors.size(); ++edge) resolve_edge(id, edge);
    }
    next = {.in_memory = feedback_.in_memory, .stored = std::vector<bool>(problem_.input_values)};
    for (const auto& [value, block] : needs_) {
      if (value < next.stored.size()) next.stored[value] = true;
    }
    for (BlockId id = 0; id < blocks_.size(); ++id) note_evictions(id, next);
    place_stores();
    return std::move(blocks_);
  }

 private:
  using Phis = std::unordered_map<Value, Phi*>;

  Value slot_of(Value value) { return problem_.webs.slot(function_, value); }
  bool in_one_web(Value a, Value b) const { return problem_.webs.leader(a) == problem_.webs.leader(b); }
  bool is_in_memory(const Phi& phi) const { return written_on_edges_.contains(phi.result); }

  void need_in_memory(Value value, BlockId id) {
    const auto need = needs_.try_emplace(value, id).first;
    need->second = problem_.dominators.common(need->second, id);
  }

  void append(BlockId id, std::vector<Op> ops) {
    for (Op& op : ops) {
      if (op.kind == Op::Kind::reload) {
        op.uses[0].value = slot_of(op.defs[0].value);
        need_in_memory(op.defs[0].value, id);
      }
      blocks_[id].ops.push_back(std::move(op));
    }
  }

  Phis phis_by_result(BlockId id) {
    Phis phis;
    for (Phi& phi : blocks_[id].phis) phis[phi.result] = &phi;
    return phis;
  }

  // Whether an edge can put a value, or the operand of its phi, in a register without a reload.
  bool arrives(BlockId id, std::size_t edge, Value value, const Phis& phis) const {
    if (const auto phi = phis.find(value); phi != phis.end()) {
      value = phi->second->operands[edge];
      if (value == no_value || problem_.remat.length_from_nothing(value)) return true;
    }
    return holds(exits_[blocks_[id].predecessors[edge]], value);
  }

  // Returns the candidates in order of preference. First come values that are in registers on every forward edge, or
  // that the loop uses, the nearest first. Then come phis whose operand is in a register on some edge. Any other value
  // would need a reload on an edge, which seldom pays.
  std::vector<Value> entry_candidates(BlockId id) {
    const Block& block = blocks_[id];
    const auto phis = phis_by_result(id);
    const auto forward =
        static_cast<std::size_t>(std::ranges::count_if(block.predecessors, [&](BlockId from) { return from < id; }));
    const bool is_header = forward < block.predecessors.size();
    std::vector<std::tuple<bool, double, Value>> ranked;
    for (const auto& [value, distance] : next_uses_.at_entry[id]) {
      if (feedback_.in_memory.contains({id, value})) continue;
      std::size_t arrivals = 0;
      for (std::size_t edge = 0; edge < block.predecessors.size(); ++edge) {
        arrivals += block.predecessors[edge] < id && arrives(id, edge, value, phis) ? 1 : 0;
      }
      const bool is_sure = arrivals == forward || (is_header && distance < loop_exit_distance);
      if (is_sure || (arrivals > 0 && phis.contains(value))) {
        ranked.emplace_back(!is_sure, resident_set_.apparent_distance(value, distance), value);
      }
    }
    std::ranges::sort(ranked);
    std::vector<Value> candidates(ranked.size());
    std::ranges::transform(ranked, candidates.begin(), [](const auto& entry) { return std::get<2>(entry); });
    return candidates;
  }

  // Whether a phi that will be stored anyway can be stored on its edges at no extra cost, because most of its operands
  // are in its slot already.
  bool is_cheaply_mirrored(BlockId id, const Phi& phi) const {
    if (!feedback_.was_stored(phi.result)) return false;
    std::size_t stores = 0;
    for (std::size_t edge = 0; edge < phi.operands.size(); ++edge) {
      const Value operand = phi.operands[edge];
      const bool is_there = operand == no_value || (feedback_.was_stored(operand) && in_one_web(operand, phi.result));
      const bool is_busier =
          function_.loop_depth(blocks_[blocks_[id].predecessors[edge]]) > function_.loop_depth(blocks_[id]);
      if (!is_there && (is_busier || ++stores > 1)) return false;
    }
    return true;
  }

  std::vector<Value> choose_entry(BlockId id) {
    std::vector<Value> entry;
    std::uint32_t width = 0;
    for (const Value value : entry_candidates(id)) {
      if (width + function_.width(value) > function_.size_of(blocks_[id].allocatable)) continue;
      width += function_.width(value);
      entry.push_back(value);
    }
    std::ranges::sort(entry);
    for (const Phi& phi : blocks_[id].phis) {
      if (function_.file(phi.result) != File::general || (holds(entry, phi.result) && !is_cheaply_mirrored(id, phi)))
        continue;
      resident_set_.note_stored(phi.result);
      written_on_edges_.insert(phi.result);
    }
    return entry;
  }

  void note_evictions(BlockId id, PassFeedback& next) {
    const auto phis = phis_by_result(id);
    for (const Phi& phi : blocks_[id].phis) {
      if (is_in_memory(phi) && !holds(entries_[id], phi.result)) next.stored[phi.result] = true;
    }
    for (const auto& [value, edge] : edge_reloads_[id]) {
      const bool is_back_edge = blocks_[id].predecessors[edge] >= id;
      if (is_back_edge || (phis.contains(value) && next.was_stored(value))) next.in_memory.emplace(id, value);
    }
  }

  std::vector<PhiInput> inputs_on(BlockId id, std::size_t edge) {
    const BlockId from = blocks_[id].predecessors[edge];
    std::vector<PhiInput> inputs;
    for (const Phi& phi : blocks_[id].phis) {
      const Value operand = phi.operands[edge];
      if (operand == no_value || function_.file(operand) != File::general) continue;
      const bool shares_slot = is_in_memory(phi) && in_one_web(operand, phi.result);
      if (shares_slot) need_in_memory(operand, from);
      inputs.push_back({phi.result, operand, holds(entries_[id], phi.result), is_in_memory(phi) && !shares_slot});
    }
    // Operands that are in registers go first, which frees registers for the others.
    std::ranges::stable_partition(inputs, [&](const PhiInput& input) { return holds(exits_[from], input.operand); });
    return inputs;
  }

  void resolve_edge(BlockId id, std::size_t edge) {
    const BlockId from = blocks_[id].predecessors[edge];
    const auto phis = phis_by_result(id);
    Op::ValueRefs required;
    for (const Value value : entries_[id]) {
      if (!arrives(id, edge, value, phis)) edge_reloads_[id].emplace_back(value, edge);
      if (!phis.contains(value)) required.push_back({value});
    }

    std::vector<PhiInput> inputs = inputs_on(id, edge);
    const std::vector<Op> stores = store_phis(function_, problem_.webs, inputs);
    for (const PhiInput& input : inputs) {
      if (input.to_register) required.push_back({input.operand});
      phis.at(input.result)->operands[edge] = input.operand;
    }
    std::vector<NextUse> at_exit;
    for (const ValueRef& ref : required) at_exit.push_back({ref.value, 0});
    append(from, resident_set_.run(blocks_[id].allocatable, exits_[from], stores, at_exit, required));
  }

  // Finds the least deeply nested block that dominates all reloads and has the value in a register at its entry.
  // Returns none if the store belongs at the definition.
  std::optional<BlockId> store_block(Value value, BlockId defined, BlockId needed) const {
    std::optional<BlockId> best;
    for (BlockId id = needed; id != defined; id = problem_.dominators.parent(id)) {
      const std::uint32_t depth = function_.loop_depth(blocks_[id]);
      const bool is_better =
          best ? depth < function_.loop_depth(blocks_[*best]) : depth <= function_.loop_depth(blocks_[defined]);
      if (is_better && holds(entries_[id], value)) best = id;
    }
    return best;
  }

  void place_stores() {
    std::vector<std::vector<Op>> at_entry(blocks_.size());
    // Says whether the store belongs at the definition, if one is needed at all.
    const auto stays = [&](Value value, BlockId defined) {
      const auto need = needs_.extract(value);
      if (need.empty()) return false;
      const std::optional<BlockId> later = store_block(value, defined, need.mapped());
      if (later) at_entry[*later].push_back(store_of(value));
      return !later;
    };
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      Block& block = blocks_[id];
      for (const Phi& phi : block.phis) {
        if (is_in_memory(phi)) needs_.erase(phi.result);
        if (stays(phi.result, id)) at_entry[id].push_back(store_of(phi.result));
      }
      std::erase_if(block.phis, [&](const Phi& phi) { return is_in_memory(phi) && !holds(entries_[id], phi.result); });
      for (const Op& op : std::exchange(block.ops, std::move(at_entry[id]))) {
        block.ops.push_back(op);
        for (const ValueRef& def : op.defs) {
          if (stays(def.value, id)) block.ops.push_back(store_of(def.value));
        }
      }
    }
  }

  Op store_of(Value value) { return Op::transfer(Op::Kind::spill, {slot_of(value)}, {value}); }

  SpillProblem& problem_;
  ir::Function& function_;
  const PassFeedback& feedback_;
  NextUses next_uses_;
  ResidentSet resident_set_;
  std::vector<Block> blocks_;
  // The values in registers, sorted: after a block's phis, and before the fix-up code for its edge.
  std::vector<std::vector<Value>> entries_;
  std::vector<std::vector<Value>> exits_;
  std::vector<std::vector<std::pair<Value, std::size_t>>> edge_reloads_;  // by join: value and edge
  std::unordered_set<Value> written_on_edges_;                            // phis
  // For each value that must be in its slot, the nearest common dominator of the blocks that need it there.
  std::unordered_map<Value, BlockId> needs_;
};

// Drops reloads and rematerializations whose results were evicted unused. Each round follows a chain through one more
// block.
void remove_unused_results(ir::Function& function) {
  constexpr int most_rounds = 4;
  ValueSet live(function);
  bool changed = true;
  for (int round = 0; changed && round < most_rounds; ++round) {
    changed = false;
    const Liveness liveness = liveness_of(function);
    for (BlockId id = 0; id < function.blocks.size(); ++id) {
      Block& block = function.blocks[id];
      live.assign(liveness.out[id]);
      std::vector<Op> kept;
      for (Op& op : std::views::reverse(block.ops)) {
        if (op.movable && std::ranges::none_of(op.defs, [&](const ValueRef& def) { return live.contains(def.value); }))
          continue;
        live.step_back(op);
        kept.push_back(std::move(op));
      }
      block.ops.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
      changed |= std::erase_if(block.phis, [&](const Phi& phi) { return !live.contains(phi.result); }) > 0;
      changed |= live.values().size() != liveness.in[id].size() + block.phis.size();
    }
  }
}

// The cost in bytes of spill code, weighted by loop depth.
double cost_of(const ir::Function& function) {
  double cost = 0;
  for (const Block& block : function.blocks) {
    double own = 0;
    for (const Op& op : block.ops) {
      const bool is_traffic = op.kind == Op::Kind::spill || op.kind == Op::Kind::reload;
      own += is_traffic ? isa::bytes_of(function.type(op.defs[0].value)) : instruction_cost;
    }
    cost += own * std::sqrt(function.frequency(block));
  }
  return cost;
}

}  // namespace

void spill(ir::Function& function, const Liveness& liveness, const Rematerialization& remat, Webs& webs) {
  const bool is_huge = function.is_huge();
  const int most_passes = is_huge ? 2 : 4;
  // One policy rematerializes everything that it can, and the other only values that are not needed very soon.
  constexpr std::array<EvictionPolicy, 2> policies = {
      {{.stored = 3, .recomputable = 1e9}, {.stored = 1.5, .recomputable = 64}}};
  SpillProblem problem{function, liveness, remat, webs, Dominators(function), function.values.size()};
  std::vector<Block> best;
  double least_cost = std::numeric_limits<double>::infinity();
  for (const EvictionPolicy policy : std::span(policies).first(is_huge ? 1 : policies.size())) {
    PassFeedback feedback;
    for (int pass = 0; pass < most_passes; ++pass) {
      PassFeedback next;
      std::vector<Block> blocks = SpillPass(problem, policy, feedback).run(next);
      std::swap(function.blocks, blocks);
      remove_unused_results(function);
      const double cost = cost_of(function);
      std::swap(function.blocks, blocks);
      if (cost < least_cost) std::tie(best, least_cost) = std::pair(std::move(blocks), cost);
      if (next == feedback) break;
      feedback = std::move(next);
    }
  }
  function.blocks = std::move(best);
}

}  // namespace ptxemu::allocator
