#include "cuda/core/graphs/conditional.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>
#include <utility>

#include "cuda/core/device.h"

namespace ptxemu::cuda {
namespace {

// Far more cases than a switch has any use for.
constexpr unsigned most_bodies = 1 << 16;

std::shared_ptr<Condition> condition_of(CUgraphConditionalHandle handle) {
  for (const std::shared_ptr<Graph>& graph : device().graphs.all()) {
    for (const std::shared_ptr<Condition>& condition : graph->conditions) {
      if (condition->word.address() == handle) return condition;
    }
  }
  throw Error(CUDA_ERROR_INVALID_VALUE);
}

unsigned most_bodies_of(CUgraphConditionalNodeType type) {
  switch (type) {
    case CU_GRAPH_COND_TYPE_WHILE: return 1;
    case CU_GRAPH_COND_TYPE_IF: return 2;
    case CU_GRAPH_COND_TYPE_SWITCH: return most_bodies;
  }
  return 0;
}

// The body that the condition selects, or null.
std::shared_ptr<Graph> chosen_body(const Conditional& conditional) {
  std::uint32_t value = 0;
  std::memcpy(&value, device().regions.host_bytes(conditional.condition->word.address(), sizeof value), sizeof value);
  const std::size_t if_or_else = value != 0 ? 0 : 1;
  const std::size_t index = conditional.type == CU_GRAPH_COND_TYPE_SWITCH ? value : if_or_else;
  return index < conditional.bodies.size() ? conditional.bodies[index] : nullptr;
}

}  // namespace

void run_bodies(const Conditional& conditional, Context& context, const std::optional<WorkStamp>& stamp) {
  Queue& queue = device().queue;
  const auto stream = std::make_shared<Stream>(context, Stream::Kind::non_blocking);
  stream->position.fixed = stamp;
  while (const std::shared_ptr<Graph> body = chosen_body(conditional)) {
    perform(ChildGraph{body}, *stream);
    queue.wait(stream->last_task());
    if (conditional.type != CU_GRAPH_COND_TYPE_WHILE) return;
    {
      // A loop whose body has no kernels would otherwise never release the lock.
      const Queue::Unlocked unlocked(queue);
      std::this_thread::yield();
    }
    if (context.fault() != CUDA_SUCCESS || queue.is_closed()) return;
  }
}

Condition::Condition(std::optional<std::uint32_t> start)
    : word(device().graph_pool, sizeof(std::uint32_t)), value_at_launch(start) {}

Conditional make_conditional(CUDA_CONDITIONAL_NODE_PARAMS& parameters) {
  require(parameters.size > 0 && parameters.size <= most_bodies_of(parameters.type));
  Conditional conditional{condition_of(parameters.handle), parameters.type};
  require(!std::exchange(conditional.condition->has_node, true));
  for (unsigned i = 0; i < parameters.size; ++i) {
    conditional.bodies.push_back(embed(Graph()).graph);
    conditional.body_handles.push_back(device().graphs.add(conditional.bodies.back()));
  }
  parameters.phGraph_out = conditional.body_handles.data();
  return conditional;
}

void check_bodies(const Conditional& conditional) {
  constexpr std::array allowed{CU_GRAPH_NODE_TYPE_KERNEL, CU_GRAPH_NODE_TYPE_MEMCPY, CU_GRAPH_NODE_TYPE_MEMSET,
                               CU_GRAPH_NODE_TYPE_GRAPH,  CU_GRAPH_NODE_TYPE_EMPTY,  CU_GRAPH_NODE_TYPE_CONDITIONAL};
  for (const std::shared_ptr<Graph>& body : conditional.bodies) {
    for (const Node* node : body->nodes_at_any_depth()) {
      if (std::ranges::count(allowed, node->type()) != 0) continue;
      fail(CUDA_ERROR_INVALID_VALUE,
           "a conditional node's body may hold only kernel, copy, memset, child, empty and conditional nodes");
    }
  }
}

}  // namespace ptxemu::cuda
