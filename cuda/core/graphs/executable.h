// An instantiated graph: a private copy, whose operations can change but whose shape cannot.
#pragma once

#include <cstdint>
#include <memory>

#include "cuda/core/graphs/graph.h"
#include "cuda/core/work/queue.h"

namespace ptxemu::cuda {

class Executable {
 public:
  Executable(Graph& graph, std::uint64_t flags);

  std::uint64_t flags() const { return flags_; }
  // Its copy of a node of the graph that it was made from.
  Node& copy_of(const Node& original) const;
  void set_operation(const Node& original, Operation operation);
  // Takes the operations of a graph of the same shape, or changes nothing and says why not.
  CUgraphExecUpdateResultInfo update(const Graph& graph);
  void launch(Stream& stream);

 private:
  std::shared_ptr<Graph> graph_;
  std::uint64_t flags_;
  // The next launch waits for this, so that launches never overlap.
  TaskRef last_launch_;
};

}  // namespace ptxemu::cuda
