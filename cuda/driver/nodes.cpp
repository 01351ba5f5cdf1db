// The calls that add a graph's nodes, and that get and set what they do, in the graph or in an instantiation of it.
#include <utility>
#include <vector>

#include "cuda/core/graphs/conditional.h"
#include "cuda/driver/call.h"
#include "cuda/driver/executables.h"

using namespace ptxemu::cuda;

namespace {

// Each of these makes an operation from the arguments that describe it.

template <class Parameters>
KernelLaunch kernel_of(const Parameters* parameters) {
  const Parameters& given = at(parameters);
  const CUlaunchConfig config{given.gridDimX,  given.gridDimY,  given.gridDimZ,      given.blockDimX,
                              given.blockDimY, given.blockDimZ, given.sharedMemBytes};
  CUfunction function = given.func != nullptr ? given.func : reinterpret_cast<CUfunction>(given.kern);
  KernelLaunch kernel = KernelLaunch::of(function, current_context(), config, given.kernelParams, given.extra);
  kernel.check_shape();
  return kernel;
}
constexpr auto make_kernel = kernel_of<CUDA_KERNEL_NODE_PARAMS>;

Operation make_copy(const CUDA_MEMCPY3D* parameters) { return Copy(at(parameters)); }
Operation make_fill(const CUDA_MEMSET_NODE_PARAMS* parameters) { return Fill(at(parameters)); }
Operation make_host_call(const CUDA_HOST_NODE_PARAMS* host) { return HostCall{&at(at(host).fn), host->userData}; }
Operation make_record(CUevent event) { return RecordEvent{device().events.at(event)}; }
Operation make_wait(CUevent event) { return AwaitEvent{device().events.at(event)}; }
Operation make_nothing(std::nullptr_t) { return NoOperation{}; }

template <class Parameters>
Operation make_allocation(Parameters* parameters) {
  check_pool_properties(at(parameters).poolProps);
  const auto lease = std::make_shared<Lease>(device().graph_pool, parameters->bytesize);
  parameters->dptr = lease->address();
  return Allocate{lease};
}

Operation make_child(CUgraph handle) {
  const std::shared_ptr<Graph> graph = device().graphs.at(handle);
  require(!graph->has_conditional_nodes(), CUDA_ERROR_NOT_SUPPORTED);
  return embed(*graph);
}

Operation make_free(CUdeviceptr address) {
  check_graph_memory(address);
  return Free{address};
}

Operation make_any(CUgraphNodeParams* parameters) {
  CUgraphNodeParams& any = at(parameters);
  switch (any.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: return kernel_of(&any.kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY: return Copy(any.memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET: {
      const CUDA_MEMSET_NODE_PARAMS_v2& fill = any.memset;
      return Fill({fill.dst, fill.pitch, fill.value, fill.elementSize, fill.width, fill.height});
    }
    case CU_GRAPH_NODE_TYPE_HOST: return HostCall{&at(any.host.fn), any.host.userData};
    case CU_GRAPH_NODE_TYPE_GRAPH:
      if (any.graph.ownership != CU_GRAPH_CHILD_GRAPH_OWNERSHIP_CLONE) fail_unimplemented("moving a graph into a node");
      return make_child(any.graph.graph);
    case CU_GRAPH_NODE_TYPE_EMPTY: return NoOperation{};
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return make_wait(any.eventWait.event);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return make_record(any.eventRecord.event);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: return make_allocation(&any.alloc);
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return make_free(any.free.dptr);
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT: fail_unimplemented("a node for external semaphores");
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: fail_unimplemented("a node for a batch of memory operations");
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: return make_conditional(any.conditional);
  }
  throw Error(CUDA_ERROR_INVALID_VALUE);
}

// What a memory node allocates or frees cannot change, and nor can a conditional node.
Operation make_replacement(CUgraphNodeParams* parameters) {
  require(at(parameters).type != CU_GRAPH_NODE_TYPE_MEM_ALLOC && parameters->type != CU_GRAPH_NODE_TYPE_MEM_FREE &&
          parameters->type != CU_GRAPH_NODE_TYPE_CONDITIONAL);
  return make_any(parameters);
}

struct NodePosition {
  CUgraph graph = nullptr;
  const CUgraphNode* dependencies = nullptr;
  std::size_t count = 0;
  const CUgraphEdgeData* data = nullptr;
};

template <class Maker, class Description>
CUresult add(CUgraphNode* node, NodePosition place, Maker make, Description description) {
  return answer(node, [&] {
    const std::shared_ptr<Graph> graph = device().graphs.at(place.graph);
    Operation operation = make(description);
    require(!is_empty_transfer(operation));
    std::vector<Edge> edges;
    for (CUgraphNode dependency : array_at(place.dependencies, place.count)) {
      edges.push_back({&graph->node(dependency), place.data == nullptr ? CUgraphEdgeData{} : place.data[edges.size()]});
    }
    return graph->add(std::move(operation), edges).handle();
  });
}

template <class Maker, class Description>
CUresult set(CUgraphNode node, Maker make, Description description) {
  return call([&] { device().nodes.at(node)->replace_operation(make(description)); });
}

template <class Maker, class Description>
CUresult set(CUgraphExec executable, CUgraphNode node, Maker make, Description description) {
  return call([&] { executables().at(executable)->set_operation(*device().nodes.at(node), make(description)); });
}

template <class Kind>
Kind& operation_of(CUgraphNode node) {
  return device().nodes.at(node)->as<Kind>();
}

void set_kernel_attribute(Node& node, CUkernelNodeAttrID id, const CUkernelNodeAttrValue& value) {
  node.as<KernelLaunch>().set_attribute(id, value);
  node.attributes[id] = value;
}

CUkernelNodeAttrValue kernel_attribute(Node& node, CUkernelNodeAttrID id) {
  const ptxemu::hosting::HostedLaunch& launch = node.as<KernelLaunch>().launch;
  require(id < CU_LAUNCH_ATTRIBUTE_MAX);
  if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) return {.cooperative = launch.cooperative ? 1 : 0};
  if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && launch.cluster) {
    return {.clusterDim = {launch.cluster->x, launch.cluster->y, launch.cluster->z}};
  }
  return node.attributes[id];
}

}  // namespace

CUresult cuGraphAddNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                           const CUgraphEdgeData* data, size_t count, CUgraphNodeParams* parameters) {
  return add(node, {graph, dependencies, count, data}, make_any, parameters);
}
CUresult cuGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                        CUgraphNodeParams* parameters) {
  return cuGraphAddNode_v2(node, graph, dependencies, nullptr, count, parameters);
}
CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* parameters) {
  return set(node, make_replacement, parameters);
}
CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraphNodeParams* parameters) {
  return set(executable, node, make_replacement, parameters);
}

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count) {
  return add(node, {graph, dependencies, count}, make_nothing, nullptr);
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                                 const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return add(node, {graph, dependencies, count}, make_kernel, kernel);
}
CUresult cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return set(node, make_kernel, kernel);
}
CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return set(executable, node, make_kernel, kernel);
}
CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS* parameters) {
  return answer(parameters, [&]() -> CUDA_KERNEL_NODE_PARAMS {
    Node& node = *device().nodes.at(handle);
    KernelLaunch& kernel = node.as<KernelLaunch>();
    ptxemu::hosting::HostedLaunch& launch = kernel.launch;
    node.argument_pointers.clear();
    for (std::vector<std::byte>& argument : launch.arguments) node.argument_pointers.push_back(argument.data());
    const bool named_by_kernel = kernel.handle != reinterpret_cast<CUfunction>(kernel.function.get());
    return {reinterpret_cast<CUfunction>(kernel.function.get()),
            launch.grid.x,
            launch.grid.y,
            launch.grid.z,
            launch.block.x,
            launch.block.y,
            launch.block.z,
            static_cast<unsigned>(launch.dynamic_shared),
            node.argument_pointers.data(),
            nullptr,
            named_by_kernel ? reinterpret_cast<CUkernel>(kernel.handle) : nullptr,
            kernel.function->module().context().handle()};
  });
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID id, const CUkernelNodeAttrValue* value) {
  return call([&] { set_kernel_attribute(*device().nodes.at(node), id, at(value)); });
}
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID id, CUkernelNodeAttrValue* value) {
  return answer(value, [&] { return kernel_attribute(*device().nodes.at(node), id); });
}
CUresult cuGraphKernelNodeCopyAttributes(CUgraphNode to, CUgraphNode from) {
  return call([&] {
    Node& target = *device().nodes.at(to);
    Node& source = *device().nodes.at(from);
    for (const auto id : {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}) {
      set_kernel_attribute(target, id, kernel_attribute(source, id));
    }
    target.attributes = source.attributes;
  });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                              const CUDA_MEMCPY3D* copy, CUcontext) {
  return add(node, {graph, dependencies, count}, make_copy, copy);
}
CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* copy) { return set(node, make_copy, copy); }
CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMCPY3D* copy,
                                        CUcontext) {
  return set(executable, node, make_copy, copy);
}
CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* copy) {
  return answer(copy, [&] { return operation_of<Copy>(node).parameters(); });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext) {
  return add(node, {graph, dependencies, count}, make_fill, fill);
}
CUresult cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* fill) {
  return set(node, make_fill, fill);
}
CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* fill,
                                        CUcontext) {
  return set(executable, node, make_fill, fill);
}
CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* fill) {
  return answer(fill, [&] { return operation_of<Fill>(node).parameters(); });
}

CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                            const CUDA_HOST_NODE_PARAMS* host) {
  return add(node, {graph, dependencies, count}, make_host_call, host);
}
CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* host) {
  return set(node, make_host_call, host);
}
CUresult cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_HOST_NODE_PARAMS* host) {
  return set(executable, node, make_host_call, host);
}
CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* host) {
  return answer(host, [&] {
    const HostCall& held = operation_of<HostCall>(node);
    return CUDA_HOST_NODE_PARAMS{held.function, held.data};
  });
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                                  CUgraph child) {
  return add(node, {graph, dependencies, count}, make_child, child);
}
CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraph child) {
  return set(executable, node, make_child, child);
}
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  return answer(child, [&] { return device().graphs.add(operation_of<ChildGraph>(node).graph); });
}

CUresult cuGraphAddEventRecordNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                                   CUevent event) {
  return add(node, {graph, dependencies, count}, make_record, event);
}
CUresult cuGraphEventRecordNodeSetEvent(CUgraphNode node, CUevent event) { return set(node, make_record, event); }
CUresult cuGraphExecEventRecordNodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent event) {
  return set(executable, node, make_record, event);
}
CUresult cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent* event) {
  return answer(event, [&] { return reinterpret_cast<CUevent>(operation_of<RecordEvent>(node).event.get()); });
}

CUresult cuGraphAddEventWaitNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                                 CUevent event) {
  return add(node, {graph, dependencies, count}, make_wait, event);
}
CUresult cuGraphEventWaitNodeSetEvent(CUgraphNode node, CUevent event) { return set(node, make_wait, event); }
CUresult cuGraphExecEventWaitNodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent event) {
  return set(executable, node, make_wait, event);
}
CUresult cuGraphEventWaitNodeGetEvent(CUgraphNode node, CUevent* event) {
  return answer(event, [&] { return reinterpret_cast<CUevent>(operation_of<AwaitEvent>(node).event.get()); });
}

CUresult cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                                CUDA_MEM_ALLOC_NODE_PARAMS* allocation) {
  return add(node, {graph, dependencies, count}, make_allocation<CUDA_MEM_ALLOC_NODE_PARAMS>, allocation);
}
CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* allocation) {
  return answer(allocation, [&] {
    const Lease& lease = *operation_of<Allocate>(node).lease;
    const CUmemPoolProps pool{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    return CUDA_MEM_ALLOC_NODE_PARAMS{.poolProps = pool, .bytesize = lease.size(), .dptr = lease.address()};
  });
}

CUresult cuGraphAddMemFreeNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                               CUdeviceptr address) {
  return add(node, {graph, dependencies, count}, make_free, address);
}
CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* address) {
  return answer(address, [&] { return operation_of<Free>(node).address; });
}
