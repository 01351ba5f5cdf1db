// Orders in which a block's operations may run, each by a rule of thumb for keeping few values live.
#pragma once

#include <cstdint>
#include <vector>

#include "allocator/code/code.h"
#include "allocator/ssa/recipes.h"

namespace ptxemu::allocator {

// Indexes into a block's operations.
using Order = std::vector<std::uint32_t>;

// An operation follows those whose results it reads, and those that are not movable follow each other.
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

  Dependences(const Code& code, const Recipes& recipes, const Block& block, const std::vector<Value>& live_out);

  std::vector<Node> nodes;
  std::vector<Datum> data;
};

std::vector<Order> candidate_orders(const Dependences& graph);

}  // namespace ptxemu::allocator
