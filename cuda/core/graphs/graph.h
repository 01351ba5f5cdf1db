// A graph of operations. Launching one gives them to a stream one by one, in an order that respects its edges.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "cuda/core/error.h"
#include "cuda/core/graphs/user_object.h"
#include "cuda/core/work/operation.h"

namespace ptxemu::cuda {

struct Node;

struct Edge {
  Node* from = nullptr;
  // Only kept: a full dependency is at least as strong as any other kind.
  CUgraphEdgeData data = {};
};

struct Node {
  Graph* graph = nullptr;
  std::uint64_t id = 0;
  // Those of the nodes that it is a copy of, the nearest last.
  std::vector<std::uint64_t> originals;
  Operation operation;
  std::vector<Edge> dependencies;
  bool enabled = true;
  // Of a kernel node: its hints, and the pointers that were last handed out for its arguments.
  std::map<CUlaunchAttributeID, CUlaunchAttributeValue> attributes;
  std::vector<void*> argument_pointers;

  CUgraphNode handle() { return reinterpret_cast<CUgraphNode>(this); }
  CUgraphNodeType type() const;
  bool depends_on(const Node& other) const;
  // Throws unless it is of that kind.
  template <class Kind>
  Kind& as();
  // The new one must be of the same kind.
  void replace_operation(Operation replacement);
};

class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  ~Graph();

  // In the order that they were added.
  const std::vector<std::shared_ptr<Node>>& nodes() const { return nodes_; }
  // Each after those that it depends on, and otherwise as added. Throws if there is a cycle.
  std::vector<std::shared_ptr<Node>> in_order() const;
  // Throws unless the handle is of a node of this graph.
  Node& node(CUgraphNode handle) const;
  // The copy of `original` here or in a child graph, or null.
  Node* copy_of(const Node& original) const;
  std::vector<Node*> nodes_at_any_depth() const;
  bool has_memory_nodes() const;
  bool has_conditional_nodes() const;

  Node& add(Operation operation, std::span<const Edge> dependencies);
  void remove(Node& node);
  // Child graphs are copied too.
  std::shared_ptr<Graph> clone() const;

  // Whether a node owns it, and not the program.
  bool is_child = false;
  // The copy that its latest instantiation holds.
  std::weak_ptr<Graph> instance;
  UserObjectReferences user_objects;
  // Those that were created for it.
  std::vector<std::shared_ptr<Condition>> conditions;

 private:
  std::vector<std::shared_ptr<Node>> nodes_;
};

// A child graph for a node to own, from one that the program keeps.
ChildGraph embed(const Graph& graph);
// The graphs that it owns: a child, or the bodies of a conditional.
std::span<const std::shared_ptr<Graph>> graphs_in(const Operation& operation);
// With copies of those.
Operation deep_copy(Operation operation);

template <class Kind>
Kind& Node::as() {
  return at(std::get_if<Kind>(&operation));
}

}  // namespace ptxemu::cuda
