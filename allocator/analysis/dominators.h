// The dominator tree of a function's blocks.
#pragma once

#include <cstdint>
#include <vector>

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

class Dominators {
 public:
  explicit Dominators(const ir::Function& function);

  // The immediate dominator; the entry's is itself.
  BlockId parent(BlockId block) const { return parents_[block]; }
  bool dominates(BlockId a, BlockId b) const { return numbers_[b] - numbers_[a] < sizes_[a]; }
  // The nearest block that dominates both.
  BlockId common(BlockId a, BlockId b) const;

 private:
  std::vector<BlockId> parents_;
  // A subtree's blocks have consecutive numbers, from its root's on.
  std::vector<std::uint32_t> numbers_;
  std::vector<std::uint32_t> sizes_;
};

}  // namespace ptxemu::allocator
