#include "cuda/core/graphs/graph.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <queue>
#include <unordered_map>
#include <utility>

#include "cuda/core/device.h"

namespace ptxemu::cuda {
namespace {

struct TypeOf {
  CUgraphNodeType operator()(const NoOperation&) const { return CU_GRAPH_NODE_TYPE_EMPTY; }
  CUgraphNodeType operator()(const KernelLaunch&) const { return CU_GRAPH_NODE_TYPE_KERNEL; }
  CUgraphNodeType operator()(const LibraryKernel&) const { return CU_GRAPH_NODE_TYPE_KERNEL; }
  CUgraphNodeType operator()(const Copy&) const { return CU_GRAPH_NODE_TYPE_MEMCPY; }
  CUgraphNodeType operator()(const Fill&) const { return CU_GRAPH_NODE_TYPE_MEMSET; }
  CUgraphNodeType operator()(const HostCall&) const { return CU_GRAPH_NODE_TYPE_HOST; }
  CUgraphNodeType operator()(const Callback&) const { return CU_GRAPH_NODE_TYPE_HOST; }
  CUgraphNodeType operator()(const RecordEvent&) const { return CU_GRAPH_NODE_TYPE_EVENT_RECORD; }
  CUgraphNodeType operator()(const AwaitEvent&) const { return CU_GRAPH_NODE_TYPE_WAIT_EVENT; }
  CUgraphNodeType operator()(const ChildGraph&) const { return CU_GRAPH_NODE_TYPE_GRAPH; }
  CUgraphNodeType operator()(const Conditional&) const { return CU_GRAPH_NODE_TYPE_CONDITIONAL; }
  CUgraphNodeType operator()(const Allocate&) const { return CU_GRAPH_NODE_TYPE_MEM_ALLOC; }
  CUgraphNodeType operator()(const Free&) const { return CU_GRAPH_NODE_TYPE_MEM_FREE; }
  CUgraphNodeType operator()(const WriteValue&) const { return CU_GRAPH_NODE_TYPE_BATCH_MEM_OP; }
};

void forget_graphs(const Operation& operation) {
  for (const std::shared_ptr<Graph>& graph : graphs_in(operation)) device().graphs.remove(graph.get());
}

void forget_handles(Node& node) {
  forget_graphs(node.operation);
  device().nodes.remove(&node);
}

}  // namespace

CUgraphNodeType Node::type() const { return std::visit(TypeOf(), operation); }

bool Node::depends_on(const Node& other) const { return std::ranges::count(dependencies, &other, &Edge::from) != 0; }

void Node::replace_operation(Operation replacement) {
  require(replacement.index() == operation.index());
  if (auto* kernel = std::get_if<KernelLaunch>(&replacement)) kernel->keep_attributes_of(as<KernelLaunch>());
  forget_graphs(operation);
  operation = std::move(replacement);
}

Graph::~Graph() {
  for (const std::shared_ptr<Node>& node : nodes_) forget_handles(*node);
}

std::vector<std::shared_ptr<Node>> Graph::in_order() const {
  std::unordered_map<const Node*, std::vector<std::size_t>> dependents;
  std::vector<std::size_t> unmet;
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    unmet.push_back(nodes_[i]->dependencies.size());
    if (unmet[i] == 0) ready.push(i);
    for (const Edge& edge : nodes_[i]->dependencies) dependents[edge.from].push_back(i);
  }
  std::vector<std::shared_ptr<Node>> order;
  while (!ready.empty()) {
    order.push_back(nodes_[ready.top()]);
    ready.pop();
    for (const std::size_t dependent : dependents[order.back().get()]) {
      if (--unmet[dependent] == 0) ready.push(dependent);
    }
  }
  require(order.size() == nodes_.size());
  return order;
}

Node& Graph::node(CUgraphNode handle) const {
  Node& found = *device().nodes.at(handle);
  require(found.graph == this);
  return found;
}

Node* Graph::copy_of(const Node& original) const {
  for (Node* node : nodes_at_any_depth()) {
    if (std::ranges::count(node->originals, original.id) != 0) return node;
  }
  return nullptr;
}

std::vector<Node*> Graph::nodes_at_any_depth() const {
  std::vector<Node*> all;
  for (const std::shared_ptr<Node>& node : nodes_) {
    all.push_back(node.get());
    for (const std::shared_ptr<Graph>& inner : graphs_in(node->operation)) {
      std::ranges::copy(inner->nodes_at_any_depth(), std::back_inserter(all));
    }
  }
  return all;
}

bool Graph::has_conditional_nodes() const {
  return std::ranges::count(nodes_, CU_GRAPH_NODE_TYPE_CONDITIONAL, &Node::type) != 0;
}

bool Graph::has_memory_nodes() const {
  return std::ranges::any_of(nodes_, [](const std::shared_ptr<Node>& node) {
    return node->type() == CU_GRAPH_NODE_TYPE_MEM_ALLOC || node->type() == CU_GRAPH_NODE_TYPE_MEM_FREE;
  });
}

Node& Graph::add(Operation operation, std::span<const Edge> dependencies) {
  const auto node = std::make_shared<Node>();
  node->graph = this;
  node->id = device().next_id();
  node->operation = std::move(operation);
  for (const Edge& edge : dependencies) {
    require(!node->depends_on(*edge.from));
    node->dependencies.push_back(edge);
  }
  device().nodes.add(node);
  return *nodes_.emplace_back(node);
}

void Graph::remove(Node& node) {
  for (const std::shared_ptr<Node>& other : nodes_) {
    std::erase_if(other->dependencies, [&](const Edge& edge) { return edge.from == &node; });
  }
  forget_handles(node);
  std::erase_if(nodes_, [&](const std::shared_ptr<Node>& other) { return other.get() == &node; });
}

std::shared_ptr<Graph> Graph::clone() const {
  auto clone = std::make_shared<Graph>();
  clone->user_objects = user_objects;
  std::unordered_map<const Node*, Node*> copies;
  for (const std::shared_ptr<Node>& node : nodes_) {
    Node& copy = clone->add(deep_copy(node->operation), {});
    copy.enabled = node->enabled;
    copy.originals = node->originals;
    copy.originals.push_back(node->id);
    copy.attributes = node->attributes;
    copies[node.get()] = &copy;
  }
  for (const std::shared_ptr<Node>& node : nodes_) {
    for (const Edge& edge : node->dependencies)
      copies[node.get()]->dependencies.push_back({copies[edge.from], edge.data});
  }
  return clone;
}

ChildGraph embed(const Graph& graph) {
  if (graph.has_memory_nodes()) fail_unimplemented("a child graph that allocates or frees memory");
  ChildGraph child{graph.clone()};
  child.graph->is_child = true;
  return child;
}

std::span<const std::shared_ptr<Graph>> graphs_in(const Operation& operation) {
  if (const auto* child = std::get_if<ChildGraph>(&operation)) return {&child->graph, 1};
  if (const auto* conditional = std::get_if<Conditional>(&operation)) return conditional->bodies;
  return {};
}

Operation deep_copy(Operation operation) {
  if (const auto* child = std::get_if<ChildGraph>(&operation)) return embed(*child->graph);
  if (auto* conditional = std::get_if<Conditional>(&operation)) {
    for (std::shared_ptr<Graph>& body : conditional->bodies) body = embed(*body).graph;
  }
  return operation;
}

}  // namespace ptxemu::cuda
