// Candidate orders for a block's operations, each from a heuristic that keeps few values live.
#pragma once

#include <cstdint>
#include <vector>

#include "allocator/analysis/rematerialization.h"
#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// Indexes into a block's operations.
using OpOrder = std::vector<std::uint32_t>;

// A phi's result, and the value that a block passes to the phi to replace it. The two can share a register or a slot
// only if the old value dies before the new one is defined.
struct PhiUpdate {
  Value old_value = no_value;
  Value new_value = no_value;
};

// A block's dependence graph. An operation follows those whose results it reads, and those that are not movable keep
// their order. A phi's new value stays after any reader of the old value that it already follows.
struct Dependences {
  using Indexes = boost::container::small_vector<std::uint32_t, 4>;

  struct Node {
    bool movable = false;
    bool recomputable = false;
    Indexes after;  // nodes
    Indexes before;
    Indexes uses;  // data
    Indexes defs;
  };

  struct Datum {
    int weight = 0;  // for the registers that it holds; 0 if it can be recomputed from nothing
    bool live_out = false;
    Indexes readers;
  };

  Dependences(const ir::Function& function, const Rematerialization& remat, const Block& block,
              const std::vector<Value>& live_out, const std::vector<PhiUpdate>& updates);

  void order(std::uint32_t first, std::uint32_t second);

  std::vector<Node> nodes;
  std::vector<Datum> data;
};

std::vector<OpOrder> candidate_orders(const Dependences& graph);

}  // namespace ptxemu::allocator
