// Coalescing: groups of values that should share a register and a slot, and are never live at the same time.
#include "allocator/ssa/webs.h"

#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace ptxemu::allocator {
namespace {

struct Affinity {
  Value a = no_value;
  Value b = no_value;
  double weight = 0;
};

// Maps the first position of each segment to its last.
using LiveRange = std::map<std::uint32_t, std::uint32_t>;

// Returns the most frequent first. A value that can be recomputed anywhere gets none, or it would tie up a slot.
std::vector<Affinity> affinities_of(const ir::Function& function, const Rematerialization& remat) {
  std::vector<Affinity> affinities;
  const auto add = [&](Value result, Value source, double weight) {
    if (source != no_value && !remat.length_from_nothing(source)) affinities.push_back({result, source, weight});
  };
  for (const Block& block : function.blocks) {
    const double frequency = function.frequency(block);
    for (const Phi& phi : block.phis) {
      for (std::size_t edge = 0; edge < phi.operands.size(); ++edge) {
        add(phi.result, phi.operands[edge], function.frequency(function.blocks[block.predecessors[edge]]));
      }
    }
    for (const Op& op : block.ops) {
      if (op.kind == Op::Kind::copy) add(op.defs[0].value, op.uses[0].value, frequency);
      for (const ValueRef& def : op.defs) {
        if (def.tied) add(def.value, op.use_named(def.name).value, frequency);
      }
    }
  }
  std::ranges::stable_sort(affinities, std::greater{}, &Affinity::weight);
  return affinities;
}

// Computes the live range of each value that is already a key of `ranges`.
void measure_ranges(const ir::Function& function, const Liveness& liveness,
                    std::unordered_map<Value, LiveRange>& ranges) {
  const ProgramPoints positions(function);
  std::vector<LiveRange*> wanted(function.values.size());
  for (auto& [value, range] : ranges) wanted[value] = &range;
  const auto start = [&](Value value, std::uint32_t position) {
    LiveRange* range = wanted[value];
    if (range == nullptr || (!range->empty() && range->rbegin()->second + 1 == position)) return;
    range->emplace_hint(range->end(), position, position);
  };
  const auto extend = [&](Value value, std::uint32_t position) {
    if (wanted[value] != nullptr) wanted[value]->rbegin()->second = position;
  };
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    for (const Value value : liveness.in[id]) start(value, positions.entry(id));
    for (const Phi& phi : block.phis) start(phi.result, positions.entry(id));
    for (std::size_t i = 0; i < block.ops.size(); ++i) {
      for (const ValueRef& use : block.ops[i].uses) extend(use.value, positions.read(id, i));
      for (const ValueRef& def : block.ops[i].defs) start(def.value, positions.write(id, i));
    }
    for (const Value value : liveness.out[id]) extend(value, positions.exit(id));
  }
}

bool overlap(const LiveRange& small, const LiveRange& large) {
  return std::ranges::any_of(small, [&](const auto& segment) {
    const auto after = large.upper_bound(segment.second);
    return after != large.begin() && std::prev(after)->second >= segment.first;
  });
}

}  // namespace

Webs::Webs(const ir::Function& function, const Liveness& liveness, const Rematerialization& remat)
    : leaders_(function.values.size()) {
  const std::vector<Affinity> affinities = affinities_of(function, remat);
  std::unordered_map<Value, LiveRange> ranges;
  for (const Affinity& affinity : affinities) ranges.insert({{affinity.a, {}}, {affinity.b, {}}});
  measure_ranges(function, liveness, ranges);

  std::iota(leaders_.begin(), leaders_.end(), 0);
  const auto find = [&](Value value) {
    while (leaders_[value] != value) value = std::exchange(leaders_[value], leaders_[leaders_[value]]);
    return value;
  };
  for (const Affinity& affinity : affinities) {
    Value large = find(affinity.a);
    Value small = find(affinity.b);
    if (ranges[large].size() < ranges[small].size()) std::swap(large, small);
    if (large == small || overlap(ranges[small], ranges[large])) continue;
    ranges[large].merge(ranges[small]);
    leaders_[small] = large;
  }
  for (Value value = 0; value < leaders_.size(); ++value) leaders_[value] = find(value);
}

Value Webs::slot(ir::Function& function, Value value) {
  if (leader(value) >= slots_.size()) slots_.resize(function.values.size(), no_value);
  Value& slot = slots_[leader(value)];
  if (slot == no_value) slot = function.add_slot(value);
  return slot;
}

}  // namespace ptxemu::allocator
