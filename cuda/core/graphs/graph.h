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
  // This is stored but has no effect: every edge is a full dependency, which is at least as strong as any other kind.
  CUgraphEdgeData data = {};
};

struct Node {
  Graph* graph = nullptr;
  std::uint64_t id = 0;
  // The IDs of the nodes that this one was copied from, the most recent last.
  std::vector<std::uint64_t> originals;
  Operation operation;
  std::vector<Edge> dependencies;
  bool enabled = true;
  // For a kernel node: its hints, and the pointers to its arguments that the program was last given.
  std::map<CUlaunchAttributeID, CUlaunchAttributeValue> attributes;
  std::vector<void*> argument_pointers;

  CUgraphNode handle() { return reinterpret_cast<CUgraphNode>(this); }
  CUgraphNodeType type() const;
  bool depends_on(const Node& other) const;
  // The node's operation. Throws unless it is of that kind.
  template <class Kind>
  Kind& as();
  // The replacement must be of the same kind.
  void replace_operation(Operation replacement);
};

class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  ~Graph();

  // In the order that they were added.
  const std::vector<std::shared_ptr<Node>>& nodes() const { return nodes_; }
  // The nodes in topological order, with ties in the order that they were added. Throws if there is a cycle.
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
  // The conditional handles that were created for this graph.
  std::vector<std::shared_ptr<Condition>> conditions;

 private:
  std::vector<std::shared_ptr<Node>> nodes_;
};

// Copies a graph of the program's, as a child graph for a node to own.
ChildGraph embed(const Graph& graph);
// The graphs that an operation owns: a child, or the bodies of a conditional.
std::span<const std::shared_ptr<Graph>> graphs_in(const Operation& operation);
// Copies an operation together with the graphs that it owns.
Operation deep_copy(Operation operation);

template <class Kind>
Kind& Node::as() {
  return at(std::get_if<Kind>(&operation));
}

}  // namespace ptxemu::cuda
