// How far it is from each block to the next time that a value is needed in a register (Braun and Hack, 2009).
#pragma once

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "allocator/analysis/liveness.h"
#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// A count of operations, along the shortest path.
using Distance = std::uint32_t;

inline constexpr Distance never = std::numeric_limits<Distance>::max();
// The distance that leaving a loop adds, so that any use inside the loop is nearer than any use after it.
inline constexpr Distance loop_exit_distance = 1U << 22;

constexpr Distance further(Distance distance, std::uint64_t by) {
  return distance == never ? never : static_cast<Distance>(std::min<std::uint64_t>(distance + by, never - 1));
}

struct NextUse {
  Value value = no_value;
  Distance distance = never;
};

// The values and phis that are to be in memory when a loop's header is reached.
using KeptInMemory = std::set<std::pair<BlockId, Value>>;

// The next uses of each block's live general values, sorted by value.
struct NextUses {
  std::vector<std::vector<NextUse>> at_entry;  // with the block's phis
  std::vector<std::vector<NextUse>> at_exit;
};

NextUses next_uses_of(const ir::Function& function, const Liveness& liveness, const KeptInMemory& in_memory);

}  // namespace ptxemu::allocator
