// Nodes that choose or repeat a body, by a value that kernels set.
#pragma once

#include <cstdint>
#include <optional>

#include "cuda/core/graphs/graph.h"
#include "cuda/core/work/timeline.h"

namespace ptxemu::cuda {

// Its handle is the address of its value, where a kernel's cudaGraphSetConditional stores.
struct Condition {
  explicit Condition(std::optional<std::uint32_t> start);

  Lease word;
  // The value that each launch of the graph starts it with.
  std::optional<std::uint32_t> value_at_launch;
  bool has_node = false;
};

// Makes a conditional node with empty bodies, and returns their handles in `parameters`.
Conditional make_conditional(CUDA_CONDITIONAL_NODE_PARAMS& parameters);
// Throws if a body holds a kind of node that it may not.
void check_bodies(const Conditional& conditional);
// It must be called from a task that may wait.
void run_bodies(const Conditional& conditional, Context& context, const std::optional<WorkStamp>& stamp);

}  // namespace ptxemu::cuda
