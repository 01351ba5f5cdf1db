// Orders in which a block's operations may run, each by a rule of thumb for keeping few values live.
#pragma once

#include <cstdint>
#include <vector>

#include "allocator/code/code.h"
#include "allocator/ssa/recipes.h"

namespace ptxemu::allocator {

// Indexes into a block's operations.
using Order = std::vector<std::uint32_t>;

// A value that a block passes to a phi, and the phi's own, which it replaces. Only if the old one has died first can
// they share a register or a slot.
struct Replacement {
  Value old_value = no_value;
  Value new_value = no_value;
};

// An operation follows those whose results it reads, and those that are not movable follow each other.
// A replacement that comes after the readers of the old value stays there.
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

  Dependences(const Code& code, const Recipes& recipes, const Block& block, const std::vector<Value>& live_out,
              const std::vector<Replacement>& replacements);

  void order(std::uint32_t first, std::uint32_t second);

  std::vector<Node> nodes;
  std::vector<Datum> data;
};

std::vector<Order> candidate_orders(const Dependences& graph);

}  // namespace ptxemu::allocator
