// A function's basic blocks and loops, and the order in which diverged lanes run them.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <optional>
#include <vector>

#include "isa/module.h"

namespace ptxemu::isa {

using BlockId = std::uint32_t;  // into ControlFlowGraph::blocks
using LoopId = std::uint32_t;   // into ControlFlowGraph::loops

// A block ends at bra, brx.idx, ret, exit or trap, or before a branch target. Calls and other labels do not end one.
struct BasicBlock {
  // Its instructions are body[begin, end).
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  // The branch's targets as written, repeats included; then the next block, if control can fall into it.
  boost::container::small_vector<BlockId, 2> successors;
  // One for each edge.
  boost::container::small_vector<BlockId, 2> predecessors;
  std::optional<LoopId> loop;  // the innermost
};

// A strongly connected set of blocks. The header of an irreducible one is the entry that a depth-first walk meets
// first.
struct Loop {
  BlockId header = 0;
  std::optional<LoopId> parent;
  std::uint32_t depth = 1;
  // Its blocks, inner loops' included, are order[begin, end), with the header first.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

struct ControlFlowGraph {
  // In the order of the text, the entry first. If control can run off the body's end, the last block is an empty one.
  std::vector<BasicBlock> blocks;
  // Outer loops come before those inside them.
  std::vector<Loop> loops;
  // The reachable blocks, each loop's together, in an order where only edges to the header of an enclosing loop go
  // backward. It depends on the graph and the order of successors alone, so splitting an edge or moving a block in
  // the text leaves the other blocks in the same order.
  std::vector<BlockId> order;
};

ControlFlowGraph control_flow_of(const Function& function);

}  // namespace ptxemu::isa
