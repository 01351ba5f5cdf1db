// How far it is from each block to the next time that a value is needed in a register.
#include "allocator/analysis/next_use.h"

namespace ptxemu::allocator {
namespace {

class NextUseAnalysis {
 public:
  NextUseAnalysis(const ir::Function& function, const Liveness& liveness, const KeptInMemory& in_memory)
      : function_(function), in_memory_(in_memory), distances_(function.values.size(), never) {
    for (BlockId id = 0; id < function.blocks.size(); ++id) {
      std::vector<Value> in = liveness.in[id];
      for (const Phi& phi : function.blocks[id].phis) in.push_back(phi.result);
      std::ranges::sort(in);
      result_.at_entry.push_back(unreached(in));
      result_.at_exit.push_back(unreached(liveness.out[id]));
    }
  }

  NextUses run() && {
    for (bool changed = true; changed;) {
      changed = false;
      for (BlockId id = function_.blocks.size(); id-- > 0;) changed |= update(id);
    }
    return std::move(result_);
  }

 private:
  std::vector<NextUse> unreached(const std::vector<Value>& values) const {
    std::vector<NextUse> uses;
    for (const Value value : values) {
      if (function_.file(value) == File::general) uses.push_back({value});
    }
    return uses;
  }

  void lower(Value value, Distance distance) { distances_[value] = std::min(distances_[value], distance); }

  void follow_edge(BlockId from, BlockId to) {
    const Block& next = function_.blocks[to];
    const std::uint32_t depth = function_.loop_depth(function_.blocks[from]);
    const std::uint64_t length =
        std::uint64_t{loop_exit_distance} * (depth - std::min(depth, function_.loop_depth(next)));
    const std::size_t edge = next.phis.empty() ? 0 : next.edge_from(from);
    const std::vector<NextUse>& uses = result_.at_entry[to];
    const auto distance_of = [&](const NextUse& use) {
      return next.is_join() && in_memory_.contains({to, use.value}) ? never : further(use.distance, length);
    };
    // On this edge a phi's result is the previous iteration's value, which the phi replaces, so its uses do not count.
    boost::container::small_vector<Value, 16> results;
    for (const Phi& phi : next.phis) {
      if (function_.file(phi.result) != File::general) continue;
      results.push_back(phi.result);
      if (phi.operands[edge] == no_value) continue;
      lower(phi.operands[edge], distance_of(*std::ranges::lower_bound(uses, phi.result, {}, &NextUse::value)));
    }
    std::ranges::sort(results);
    for (const NextUse& use : uses) {
      if (!std::ranges::binary_search(results, use.value)) lower(use.value, distance_of(use));
    }
  }

  bool update(BlockId id) {
    const Block& block = function_.blocks[id];
    for (const NextUse& use : result_.at_entry[id]) distances_[use.value] = never;
    for (const NextUse& use : result_.at_exit[id]) distances_[use.value] = never;
    for (const BlockId next : block.successors) follow_edge(id, next);
    for (NextUse& use : result_.at_exit[id]) {
      use.distance = distances_[use.value];
      distances_[use.value] = further(use.distance, block.ops.size());
    }
    for (Distance i = block.ops.size(); i-- > 0;) {
      for (const ValueRef& use : block.ops[i].uses) distances_[use.value] = i;
    }
    bool changed = false;
    for (NextUse& use : result_.at_entry[id]) {
      changed |= std::exchange(use.distance, distances_[use.value]) != distances_[use.value];
    }
    return changed;
  }

  const ir::Function& function_;
  const KeptInMemory& in_memory_;
  NextUses result_;
  std::vector<Distance> distances_;  // by value, for the current block
};

}  // namespace

NextUses next_uses_of(const ir::Function& function, const Liveness& liveness, const KeptInMemory& in_memory) {
  return NextUseAnalysis(function, liveness, in_memory).run();
}

}  // namespace ptxemu::allocator
