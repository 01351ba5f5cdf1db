// Spilling. A pass chooses what is in registers as each block is entered, runs the block through Residency, mends the
// edges into joins, and stores each reloaded value once.
//
// A value that enters a loop in a register but does not come round in one has only cost a reload on the back edge, so
// the next pass leaves it in memory. That pass also knows which values get stored in any case. The cheapest one wins.
#include "allocator/ssa/spiller.h"

#include <array>
#include <cmath>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "allocator/ssa/dominators.h"
#include "allocator/ssa/phi_stores.h"
#include "allocator/ssa/residency.h"

namespace ptxemu::allocator {
namespace {

// What all passes share.
struct Problem {
  Code& code;  // in which `blocks` are the input, and stay so
  const Liveness& liveness;
  const Recipes& recipes;
  Webs& webs;
  Dominators dominators;
  std::size_t input_values = 0;
};

// What one pass tells the next.
struct Hindsight {
  KeptInMemory in_memory;
  std::vector<bool> stored;  // by value

  bool was_stored(Value value) const { return value < stored.size() && stored[value]; }
  bool operator==(const Hindsight&) const = default;
};

bool holds(const std::vector<Value>& sorted, Value value) { return std::ranges::binary_search(sorted, value); }

class Pass {
 public:
  Pass(Problem& problem, EvictionPolicy policy, const Hindsight& hindsight)
      : problem_(problem),
        code_(problem.code),
        hindsight_(hindsight),
        next_uses_(next_uses_of(code_, problem.liveness, hindsight.in_memory)),
        residency_(code_, problem.recipes, policy),
        blocks_(code_.blocks),
        entries_(blocks_.size()),
        exits_(blocks_.size()),
        late_(blocks_.size()) {}

  std::vector<Block> run(Hindsight& next) && {
    for (Value value = 0; value < hindsight_.stored.size(); ++value) {
      residency_.note_stored(value, hindsight_.stored[value]);
    }
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      entries_[id] = choose_entry(id);
      std::vector<Op> ops = std::exchange(blocks_[id].ops, {});
      append(id, residency_.run(blocks_[id].room, entries_[id], ops, next_uses_.at_exit[id]));
      exits_[id] = residency_.resident().values();
      std::ranges::sort(exits_[id]);
    }
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      if (!blocks_[id].is_join()) continue;
      for (std::size_t edge = 0; edge < blocks_[id].predecessors.size(); ++edge) mend_edge(id, edge);
    }
    next = {.in_memory = hindsight_.in_memory, .stored = std::vector<bool>(problem_.input_values)};
    for (const auto& [value, block] : needs_) {
      if (value < next.stored.size()) next.stored[value] = true;
    }
    for (BlockId id = 0; id < blocks_.size(); ++id) note_evictions(id, next);
    place_stores();
    return std::move(blocks_);
  }

 private:
  using Phis = std::unordered_map<Value, Phi*>;

  Value slot_of(Value value) { return problem_.webs.slot(code_, value); }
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
      if (value == no_value || problem_.recipes.length_from_nothing(value)) return true;
    }
    return holds(exits_[blocks_[id].predecessors[edge]], value);
  }

  // In order of preference: what arrives on every forward edge or a loop uses, the nearest first, and then the phis
  // that arrive on some. A reload on one edge for any other value seldom pays.
  std::vector<Value> entry_candidates(BlockId id) {
    const Block& block = blocks_[id];
    const auto phis = phis_by_result(id);
    const auto forward =
        static_cast<std::size_t>(std::ranges::count_if(block.predecessors, [&](BlockId from) { return from < id; }));
    const bool is_header = forward < block.predecessors.size();
    std::vector<std::tuple<bool, double, Value>> ranked;
    for (const auto& [value, distance] : next_uses_.at_entry[id]) {
      if (hindsight_.in_memory.contains({id, value})) continue;
      std::size_t arrivals = 0;
      for (std::size_t edge = 0; edge < block.predecessors.size(); ++edge) {
        arrivals += block.predecessors[edge] < id && arrives(id, edge, value, phis) ? 1 : 0;
      }
      const bool is_sure = arrivals == forward || (is_header && distance < loop_exit_distance);
      if (is_sure || (arrivals > 0 && phis.contains(value))) {
        ranked.emplace_back(!is_sure, residency_.apparent_distance(value, distance), value);
      }
    }
    std::ranges::sort(ranked);
    std::vector<Value> candidates(ranked.size());
    std::ranges::transform(ranked, candidates.begin(), [](const auto& entry) { return std::get<2>(entry); });
    return candidates;
  }

  // Whether a phi that will be stored costs no more if its edges store it, most of them having done so already.
  bool is_cheaply_mirrored(BlockId id, const Phi& phi) const {
    if (!hindsight_.was_stored(phi.result)) return false;
    std::size_t stores = 0;
    for (std::size_t edge = 0; edge < phi.operands.size(); ++edge) {
      const Value operand = phi.operands[edge];
      const bool is_there = operand == no_value || (hindsight_.was_stored(operand) && in_one_web(operand, phi.result));
      const bool is_busier = code_.loop_depth(blocks_[blocks_[id].predecessors[edge]]) > code_.loop_depth(blocks_[id]);
      if (!is_there && (is_busier || ++stores > 1)) return false;
    }
    return true;
  }

  std::vector<Value> choose_entry(BlockId id) {
    std::vector<Value> entry;
    std::uint32_t width = 0;
    for (const Value value : entry_candidates(id)) {
      if (width + code_.width(value) > code_.size_of(blocks_[id].room)) continue;
      width += code_.width(value);
      entry.push_back(value);
    }
    std::ranges::sort(entry);
    for (const Phi& phi : blocks_[id].phis) {
      if (code_.file(phi.result) != File::general || (holds(entry, phi.result) && !is_cheaply_mirrored(id, phi)))
        continue;
      residency_.note_stored(phi.result);
      written_on_edges_.insert(phi.result);
    }
    return entry;
  }

  void note_evictions(BlockId id, Hindsight& next) {
    const auto phis = phis_by_result(id);
    for (const Phi& phi : blocks_[id].phis) {
      if (is_in_memory(phi) && !holds(entries_[id], phi.result)) next.stored[phi.result] = true;
    }
    for (const auto& [value, edge] : late_[id]) {
      const bool comes_round = blocks_[id].predecessors[edge] >= id;
      if (comes_round || (phis.contains(value) && next.was_stored(value))) next.in_memory.emplace(id, value);
    }
  }

  std::vector<PhiInput> inputs_on(BlockId id, std::size_t edge) {
    const BlockId from = blocks_[id].predecessors[edge];
    std::vector<PhiInput> inputs;
    for (const Phi& phi : blocks_[id].phis) {
      const Value operand = phi.operands[edge];
      if (operand == no_value || code_.file(operand) != File::general) continue;
      const bool shares_slot = is_in_memory(phi) && in_one_web(operand, phi.result);
      if (shares_slot) need_in_memory(operand, from);
      inputs.push_back({phi.result, operand, holds(entries_[id], phi.result), is_in_memory(phi) && !shares_slot});
    }
    // Those that are in registers go first, and make room for the others.
    std::ranges::stable_partition(inputs, [&](const PhiInput& input) { return holds(exits_[from], input.operand); });
    return inputs;
  }

  void mend_edge(BlockId id, std::size_t edge) {
    const BlockId from = blocks_[id].predecessors[edge];
    const auto phis = phis_by_result(id);
    Op::Accesses wanted;
    for (const Value value : entries_[id]) {
      if (!arrives(id, edge, value, phis)) late_[id].emplace_back(value, edge);
      if (!phis.contains(value)) wanted.push_back({value});
    }

    std::vector<PhiInput> inputs = inputs_on(id, edge);
    const std::vector<Op> stores = store_phis(code_, problem_.webs, inputs);
    for (const PhiInput& input : inputs) {
      if (input.to_register) wanted.push_back({input.operand});
      phis.at(input.result)->operands[edge] = input.operand;
    }
    std::vector<NextUse> at_exit;
    for (const Access& access : wanted) at_exit.push_back({access.value, 0});
    append(from, residency_.run(blocks_[id].room, exits_[from], stores, at_exit, wanted));
  }

  // Any point will do that comes before all reloads and has the value in a register; this finds the least busy.
  // None stands for the definition itself.
  std::optional<BlockId> store_block(Value value, BlockId defined, BlockId needed) const {
    std::optional<BlockId> best;
    for (BlockId id = needed; id != defined; id = problem_.dominators.parent(id)) {
      const std::uint32_t depth = code_.loop_depth(blocks_[id]);
      const bool is_better =
          best ? depth < code_.loop_depth(blocks_[*best]) : depth <= code_.loop_depth(blocks_[defined]);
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
        for (const Access& def : op.defs) {
          if (stays(def.value, id)) block.ops.push_back(store_of(def.value));
        }
      }
    }
  }

  Op store_of(Value value) { return Op::transfer(Op::Kind::spill, {slot_of(value)}, {value}); }

  Problem& problem_;
  Code& code_;
  const Hindsight& hindsight_;
  NextUses next_uses_;
  Residency residency_;
  std::vector<Block> blocks_;
  // What is in registers, sorted: after a block's phis, and before the code for its edge.
  std::vector<std::vector<Value>> entries_;
  std::vector<std::vector<Value>> exits_;
  std::vector<std::vector<std::pair<Value, std::size_t>>> late_;  // for each join, what an edge had to bring back
  std::unordered_set<Value> written_on_edges_;                    // phis
  // For each value that must be in its slot, the last block that comes before all that need it there.
  std::unordered_map<Value, BlockId> needs_;
};

// Drops what was loaded or computed only to be evicted again. A round follows a chain through one more block.
void remove_unused_results(Code& code) {
  constexpr int most_rounds = 4;
  ValueSet live(code);
  bool changed = true;
  for (int round = 0; changed && round < most_rounds; ++round) {
    changed = false;
    const Liveness liveness = liveness_of(code);
    for (BlockId id = 0; id < code.blocks.size(); ++id) {
      Block& block = code.blocks[id];
      live.assign(liveness.out[id]);
      std::vector<Op> kept;
      for (Op& op : std::views::reverse(block.ops)) {
        if (op.movable && std::ranges::none_of(op.defs, [&](const Access& def) { return live.contains(def.value); }))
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

// In bytes of spill code, weighted by loops.
double cost_of(const Code& code) {
  double cost = 0;
  for (const Block& block : code.blocks) {
    double own = 0;
    for (const Op& op : block.ops) {
      const bool is_traffic = op.kind == Op::Kind::spill || op.kind == Op::Kind::reload;
      own += is_traffic ? isa::bytes_of(code.type(op.defs[0].value)) : instruction_cost;
    }
    cost += own * std::sqrt(code.frequency(block));
  }
  return cost;
}

}  // namespace

void spill(Code& code, const Liveness& liveness, const Recipes& recipes, Webs& webs) {
  const bool is_huge = code.is_huge();
  const int most_passes = is_huge ? 2 : 4;
  // Recompute all that can be, or only what is not needed very soon.
  constexpr std::array<EvictionPolicy, 2> policies = {
      {{.stored = 3, .recomputable = 1e9}, {.stored = 1.5, .recomputable = 64}}};
  Problem problem{code, liveness, recipes, webs, Dominators(code), code.values.size()};
  std::vector<Block> best;
  double least_cost = std::numeric_limits<double>::infinity();
  for (const EvictionPolicy policy : std::span(policies).first(is_huge ? 1 : policies.size())) {
    Hindsight hindsight;
    for (int pass = 0; pass < most_passes; ++pass) {
      Hindsight next;
      std::vector<Block> blocks = Pass(problem, policy, hindsight).run(next);
      std::swap(code.blocks, blocks);
      remove_unused_results(code);
      const double cost = cost_of(code);
      std::swap(code.blocks, blocks);
      if (cost < least_cost) std::tie(best, least_cost) = std::pair(std::move(blocks), cost);
      if (next == hindsight) break;
      hindsight = std::move(next);
    }
  }
  code.blocks = std::move(best);
}

}  // namespace ptxemu::allocator
