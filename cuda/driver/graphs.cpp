// The calls about graphs as wholes: their shape, their copies and their launches.
#include <fmt/core.h>

#include <array>
#include <string>
#include <vector>

#include "cuda/core/graphs/conditional.h"
#include "cuda/driver/call.h"
#include "cuda/driver/executables.h"
#include "support/files.h"

using namespace ptxemu::cuda;

namespace {

struct Edges {
  std::vector<CUgraphNode> from;
  std::vector<CUgraphNode> to;
  std::vector<CUgraphEdgeData> data;
};

template <class Filter>
Edges edges_of(const Graph& graph, Filter is_wanted) {
  Edges edges;
  for (const std::shared_ptr<Node>& node : graph.nodes()) {
    for (const Edge& edge : node->dependencies) {
      if (!is_wanted(*edge.from, *node)) continue;
      edges.from.push_back(edge.from->handle());
      edges.to.push_back(node->handle());
      edges.data.push_back(edge.data);
    }
  }
  return edges;
}

// On entry `count` is the array's capacity, and on return the number stored. Without an array, it gets the total.
void offer_nodes(CUgraphNode* nodes, std::size_t* count, const std::vector<CUgraphNode>& all) {
  offer_array(nodes, at(count), all);
  *count = nodes == nullptr ? all.size() : std::min(*count, all.size());
}

void offer_edges(CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* data, std::size_t* count, const Edges& edges) {
  const bool wants_nodes = from != nullptr || to != nullptr;
  const auto is_plain = [](const CUgraphEdgeData& edge) { return (edge.from_port | edge.to_port | edge.type) == 0; };
  require(wants_nodes || data == nullptr);
  require(!wants_nodes || data != nullptr || std::ranges::all_of(edges.data, is_plain), CUDA_ERROR_LOSSY_QUERY);
  offer_array(from, at(count), edges.from);
  offer_array(to, *count, edges.to);
  offer_array(data, *count, edges.data);
  *count = wants_nodes ? std::min(*count, edges.data.size()) : edges.data.size();
}

template <class Filter>
CUresult list_nodes(CUgraph graph, CUgraphNode* nodes, std::size_t* count, Filter is_wanted) {
  return call([&] {
    std::vector<CUgraphNode> all;
    for (const std::shared_ptr<Node>& node : device().graphs.at(graph)->nodes()) {
      if (is_wanted(*node)) all.push_back(node->handle());
    }
    require(nodes == nullptr || at(count) > 0 || all.empty());
    offer_nodes(nodes, count, all);
  });
}

std::string label_of(const Node& node) {
  constexpr std::array kinds = {"kernel",   "memcpy",     "memset",           "host",       "graph",
                                "empty",    "event wait", "event record",     "signal",     "wait",
                                "allocate", "free",       "memory operation", "conditional"};
  const auto* kernel = std::get_if<KernelLaunch>(&node.operation);
  return kernel != nullptr ? kernel->function->name() : kinds.at(node.type());
}

std::string dot_of(const Graph& graph) {
  std::string text;
  for (const std::shared_ptr<Node>& node : graph.nodes()) {
    text += fmt::format("  n{} [label=\"{}\"];\n", node->id, label_of(*node));
    for (const Edge& edge : node->dependencies) text += fmt::format("  n{} -> n{};\n", edge.from->id, node->id);
    for (std::size_t i = 0; const std::shared_ptr<Graph>& inner : graphs_in(node->operation)) {
      text += fmt::format("  subgraph cluster_n{}_{} {{\n{}  }}\n", node->id, i++, dot_of(*inner));
    }
  }
  return text;
}

Node& switchable_node(CUgraphExec executable, CUgraphNode original) {
  Node& node = executables().at(executable)->copy_of(*device().nodes.at(original));
  require(node.type() <= CU_GRAPH_NODE_TYPE_MEMSET);
  return node;
}

}  // namespace

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  return answer(graph, [&] {
    require(flags == 0);
    return device().graphs.add(std::make_shared<Graph>());
  });
}

CUresult cuGraphDestroy(CUgraph handle) {
  return call([&] {
    const std::shared_ptr<Graph> graph = device().graphs.at(handle);
    require(!graph->is_child);
    require(std::ranges::count(device().captures, graph, &Capture::graph) == 0, CUDA_ERROR_ILLEGAL_STATE);
    device().graphs.remove(graph.get());
  });
}

CUresult cuGraphClone(CUgraph* clone, CUgraph handle) {
  return answer(clone, [&] {
    const std::shared_ptr<Graph> graph = device().graphs.at(handle);
    require(!graph->has_memory_nodes() && !graph->has_conditional_nodes(), CUDA_ERROR_NOT_SUPPORTED);
    return device().graphs.add(graph->clone());
  });
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle* handle, CUgraph graph, CUcontext context,
                                        unsigned value, unsigned flags) {
  return answer(handle, [&] {
    check_flags(flags, CU_GRAPH_COND_ASSIGN_DEFAULT);
    device().contexts.at(context);
    const std::shared_ptr<Graph> owner = device().graphs.at(graph);
    const auto condition = std::make_shared<Condition>(flags != 0 ? std::optional(value) : std::nullopt);
    return owner->conditions.emplace_back(condition)->word.address();
  });
}

CUresult cuGraphNodeFindInClone(CUgraphNode* copy, CUgraphNode node, CUgraph clone) {
  return answer(copy, [&] { return at(device().graphs.at(clone)->copy_of(*device().nodes.at(node))).handle(); });
}

CUresult cuGraphDebugDotPrint(CUgraph graph, const char* path, unsigned) {
  const CUresult result = call([&] {
    const std::string text = "digraph {\n" + dot_of(*device().graphs.at(graph)) + "}\n";
    ptxemu::support::OutputFile file(&at(path), {});
    file.write(text);
    file.commit();
  });
  return result == CUDA_ERROR_FILE_NOT_FOUND ? CUDA_ERROR_OPERATING_SYSTEM : result;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return list_nodes(graph, nodes, count, [](const Node&) { return true; });
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return list_nodes(graph, nodes, count, [](const Node& node) { return node.dependencies.empty(); });
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return answer(type, [&] { return device().nodes.at(node)->type(); });
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* data, size_t* count) {
  return call([&] {
    offer_edges(from, to, data, count, edges_of(*device().graphs.at(graph), [](Node&, Node&) { return true; }));
  });
}
CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count) {
  return cuGraphGetEdges_v2(graph, from, to, nullptr, count);
}

CUresult cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* data, size_t* count) {
  return call([&] {
    const auto ends_here = [&](Node&, Node& to) { return to.handle() == node; };
    offer_edges(nodes, nullptr, data, count, edges_of(*device().nodes.at(node)->graph, ends_here));
  });
}
CUresult cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  return cuGraphNodeGetDependencies_v2(node, nodes, nullptr, count);
}

CUresult cuGraphNodeGetDependentNodes_v2(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* data, size_t* count) {
  return call([&] {
    const auto starts_here = [&](Node& from, Node&) { return from.handle() == node; };
    offer_edges(nullptr, nodes, data, count, edges_of(*device().nodes.at(node)->graph, starts_here));
  });
}
CUresult cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  return cuGraphNodeGetDependentNodes_v2(node, nodes, nullptr, count);
}

CUresult cuGraphAddDependencies_v2(CUgraph handle, const CUgraphNode* from, const CUgraphNode* to,
                                   const CUgraphEdgeData* data, size_t count) {
  return call([&] {
    const std::shared_ptr<Graph> graph = device().graphs.at(handle);
    for (std::size_t i = 0; i < count; ++i) {
      Node& first = graph->node(array_at(from, count)[i]);
      Node& second = graph->node(array_at(to, count)[i]);
      require(&first != &second && !second.depends_on(first));
      second.dependencies.push_back({&first, data == nullptr ? CUgraphEdgeData{} : data[i]});
    }
  });
}
CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count) {
  return cuGraphAddDependencies_v2(graph, from, to, nullptr, count);
}

CUresult cuGraphRemoveDependencies_v2(CUgraph handle, const CUgraphNode* from, const CUgraphNode* to,
                                      const CUgraphEdgeData*, size_t count) {
  return call([&] {
    const std::shared_ptr<Graph> graph = device().graphs.at(handle);
    require(!graph->has_memory_nodes());
    for (std::size_t i = 0; i < count; ++i) {
      const auto is_it = [first = &graph->node(array_at(from, count)[i])](const Edge& edge) {
        return edge.from == first;
      };
      require(std::erase_if(graph->node(array_at(to, count)[i]).dependencies, is_it) != 0);
    }
  });
}
CUresult cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count) {
  return cuGraphRemoveDependencies_v2(graph, from, to, nullptr, count);
}

CUresult cuGraphDestroyNode(CUgraphNode handle) {
  return call([&] {
    const std::shared_ptr<Node> node = device().nodes.at(handle);
    require(!node->graph->has_memory_nodes());
    node->graph->remove(*node);
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  return answer(executable, [&] {
    // An upload needs a stream, which only the call with parameters takes.
    require((flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) == 0);
    check_safe_during_capture();
    return executables().add(std::make_shared<Executable>(*device().graphs.at(graph), flags));
  });
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* executable, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  if (parameters == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUresult result = cuGraphInstantiateWithFlags(
      executable, graph, parameters->flags & ~cuuint64_t{CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD});
  parameters->hErrNode_out = nullptr;
  parameters->result_out = result == CUDA_SUCCESS ? CUDA_GRAPH_INSTANTIATE_SUCCESS : CUDA_GRAPH_INSTANTIATE_ERROR;
  return result;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return call([&] { executables().remove(executables().at(executable).get()); });
}

CUresult cuGraphExecGetFlags(CUgraphExec executable, cuuint64_t* flags) {
  return answer(flags, [&] { return executables().at(executable)->flags(); });
}

CUresult cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* verdict) {
  return call([&] {
    at(verdict) = {.result = CU_GRAPH_EXEC_UPDATE_ERROR};
    *verdict = executables().at(executable)->update(*device().graphs.at(graph));
    require(verdict->result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  });
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned enabled) {
  return call([&] { switchable_node(executable, node).enabled = enabled != 0; });
}

CUresult cuGraphNodeGetEnabled(CUgraphExec executable, CUgraphNode node, unsigned* enabled) {
  return answer(enabled, [&] { return switchable_node(executable, node).enabled ? 1U : 0U; });
}

// There is nowhere to upload it to.
CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) {
  return call([&] {
    executables().at(executable);
    stream_of(stream)->check_not_capturing();
  });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return call([&] { executables().at(executable)->launch(*stream_of(stream)); });
}
