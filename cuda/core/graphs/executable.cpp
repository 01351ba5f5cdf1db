#include "cuda/core/graphs/executable.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "cuda/core/device.h"
#include "cuda/core/graphs/conditional.h"
#include "cuda/core/work/stream.h"

namespace ptxemu::cuda {
namespace {

CUgraphExecUpdateResultInfo compare(const Graph& old, const Graph& updated);

// Only a fill of one row may change its size.
bool can_become(const CUDA_MEMSET_NODE_PARAMS& old, const CUDA_MEMSET_NODE_PARAMS& updated) {
  return old.height == updated.height &&
         (old.height == 1 ||
          (old.width == updated.width && old.pitch == updated.pitch && old.elementSize == updated.elementSize));
}

CUgraphExecUpdateResult compare(const Operation& old, const Operation& updated) {
  if (old.index() != updated.index()) return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
  if (graphs_in(old).size() != graphs_in(updated).size()) return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
  for (std::size_t i = 0; i < graphs_in(old).size(); ++i) {
    const CUgraphExecUpdateResult result = compare(*graphs_in(old)[i], *graphs_in(updated)[i]).result;
    if (result != CU_GRAPH_EXEC_UPDATE_SUCCESS) return result;
  }
  const auto* conditional = std::get_if<Conditional>(&old);
  if (conditional != nullptr && conditional->type != std::get<Conditional>(updated).type) {
    return CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
  }
  const auto* copy = std::get_if<Copy>(&old);
  const auto* fill = std::get_if<Fill>(&old);
  if ((copy != nullptr && !copy->has_direction_of(std::get<Copy>(updated))) ||
      (fill != nullptr && !can_become(fill->parameters(), std::get<Fill>(updated).parameters()))) {
    return CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
  }
  const auto* kernel = std::get_if<KernelLaunch>(&old);
  if (kernel != nullptr && kernel->launch.cooperative != std::get<KernelLaunch>(updated).launch.cooperative) {
    return CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
  }
  return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

// Nodes are paired in the order that they were added.
CUgraphExecUpdateResultInfo compare(const Graph& old, const Graph& updated) {
  constexpr auto other_shape = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
  if (old.nodes().size() != updated.nodes().size()) return {.result = other_shape};
  std::unordered_map<const Node*, const Node*> partners;
  for (std::size_t i = 0; i < old.nodes().size(); ++i) partners[updated.nodes()[i].get()] = old.nodes()[i].get();
  for (const std::shared_ptr<Node>& node : updated.nodes()) {
    const Node& partner = *partners[node.get()];
    if (partner.dependencies.size() != node->dependencies.size()) return {other_shape, node->handle()};
    for (const Edge& edge : node->dependencies) {
      if (!partner.depends_on(*partners[edge.from])) return {other_shape, node->handle(), edge.from->handle()};
    }
    const CUgraphExecUpdateResult result = compare(partner.operation, node->operation);
    if (result != CU_GRAPH_EXEC_UPDATE_SUCCESS) return {result, node->handle()};
  }
  return {.result = CU_GRAPH_EXEC_UPDATE_SUCCESS};
}

// Nodes keep their identity, in child graphs too.
void assign(Operation& old, const Operation& updated);

void assign(Graph& old, const Graph& updated) {
  old.user_objects = updated.user_objects;
  for (std::size_t i = 0; i < old.nodes().size(); ++i) assign(old.nodes()[i]->operation, updated.nodes()[i]->operation);
}

void assign(Operation& old, const Operation& updated) {
  for (std::size_t i = 0; i < graphs_in(old).size(); ++i) assign(*graphs_in(old)[i], *graphs_in(updated)[i]);
  if (auto* conditional = std::get_if<Conditional>(&old))
    conditional->condition = std::get<Conditional>(updated).condition;
  if (graphs_in(old).empty()) old = updated;
}

void check_launches(const Graph& graph) {
  for (const std::shared_ptr<Node>& node : graph.in_order()) {
    if (const auto* kernel = std::get_if<KernelLaunch>(&node->operation)) kernel->check();
    if (const auto* conditional = std::get_if<Conditional>(&node->operation)) check_bodies(*conditional);
    for (const std::shared_ptr<Graph>& inner : graphs_in(node->operation)) check_launches(*inner);
  }
}

// Resets the graph's conditions, and returns the references that the launch must hold.
UserObjectReferences prepare_launch(const Graph& graph, Stream& stream) {
  UserObjectReferences references = graph.user_objects;
  for (const Node* node : graph.nodes_at_any_depth()) {
    for (const std::shared_ptr<Graph>& inner : graphs_in(node->operation)) references.retain_all(inner->user_objects);
    const auto* conditional = std::get_if<Conditional>(&node->operation);
    if (conditional == nullptr) continue;
    if (const auto& [word, value, has_node] = *conditional->condition; value) {
      perform(WriteValue{word.address(), sizeof *value, *value}, stream);
    }
  }
  return references;
}

}  // namespace

Executable::Executable(Graph& graph, std::uint64_t flags) : flags_(flags) {
  require(flags < CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY << 1);
  if ((flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0) fail_unimplemented("launching a graph from the device");
  if ((graph.has_memory_nodes() || graph.has_conditional_nodes()) && !graph.instance.expired()) {
    fail(CUDA_ERROR_NOT_SUPPORTED,
         "a graph with allocation, free or conditional nodes can have only one instantiation at a time");
  }
  check_launches(graph);
  graph_ = graph.clone();
  graph.instance = graph_;
}

Node& Executable::copy_of(const Node& original) const { return at(graph_->copy_of(original)); }

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the graph that this owns
void Executable::set_operation(const Node& original, Operation operation) {
  Node& node = copy_of(original);
  if (auto* kernel = std::get_if<KernelLaunch>(&operation)) {
    kernel->keep_attributes_of(node.as<KernelLaunch>());
    kernel->check();
  }
  require(compare(node.operation, operation) == CU_GRAPH_EXEC_UPDATE_SUCCESS);
  assign(node.operation, operation);
}

CUgraphExecUpdateResultInfo Executable::update(const Graph& graph) {
  const CUgraphExecUpdateResultInfo verdict = compare(*graph_, graph);
  if (verdict.result != CU_GRAPH_EXEC_UPDATE_SUCCESS) return verdict;
  check_launches(graph);
  assign(*graph_, graph);
  return verdict;
}

void Executable::launch(Stream& stream) {
  stream.check_not_capturing();
  const bool has_unfreed_memory = std::ranges::any_of(graph_->nodes(), [](const std::shared_ptr<Node>& node) {
    const auto* allocation = std::get_if<Allocate>(&node->operation);
    return allocation != nullptr && allocation->lease->is_lent();
  });
  if (has_unfreed_memory && (flags_ & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) == 0) {
    fail(CUDA_ERROR_INVALID_VALUE, "cannot launch a graph again before the memory that it allocated is freed",
         "free it, or instantiate with cudaGraphInstantiateFlagAutoFreeOnLaunch");
  }
  stream.enqueue({}, last_launch_);
  UserObjectReferences references = prepare_launch(*graph_, stream);
  perform(ChildGraph{graph_}, stream);
  if (!references.empty()) stream.enqueue({.run = [held = std::move(references)] {}});
  last_launch_ = stream.last_task();
  device().queue.wait_for_room();
}

}  // namespace ptxemu::cuda
