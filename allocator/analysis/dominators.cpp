// Dominators by the iterative algorithm of Cooper, Harvey and Kennedy (2001).
#include "allocator/analysis/dominators.h"

#include <ranges>
#include <utility>

namespace ptxemu::allocator {
namespace {

constexpr BlockId unknown = no_value;

// A dominator precedes the blocks that it dominates, so the later of two blocks is never their common dominator.
BlockId meet(const std::vector<BlockId>& parents, BlockId a, BlockId b) {
  while (a != b) {
    if (a < b) std::swap(a, b);
    a = parents[a];
  }
  return a;
}

std::vector<BlockId> immediate_dominators(const ir::Function& function) {
  std::vector<BlockId> parents(function.blocks.size(), unknown);
  parents[0] = 0;
  for (bool changed = true; changed;) {
    changed = false;
    for (BlockId id = 1; id < function.blocks.size(); ++id) {
      BlockId parent = unknown;
      // Visiting the last predecessor first climbs a long chain of early exits only once.
      for (const BlockId from : std::views::reverse(function.blocks[id].predecessors)) {
        if (parents[from] != unknown) parent = parent == unknown ? from : meet(parents, parent, from);
      }
      changed |= std::exchange(parents[id], parent) != parent;
    }
  }
  return parents;
}

}  // namespace

Dominators::Dominators(const ir::Function& function)
    : parents_(immediate_dominators(function)), numbers_(parents_.size()), sizes_(parents_.size(), 1) {
  for (BlockId id = parents_.size(); --id > 0;) sizes_[parents_[id]] += sizes_[id];
  std::vector<std::uint32_t> numbered(parents_.size(), 1);
  for (BlockId id = 1; id < parents_.size(); ++id) {
    numbers_[id] = numbers_[parents_[id]] + numbered[parents_[id]];
    numbered[parents_[id]] += sizes_[id];
  }
}

BlockId Dominators::common(BlockId a, BlockId b) const {
  while (!dominates(a, b)) a = parents_[a];
  return a;
}

}  // namespace ptxemu::allocator
