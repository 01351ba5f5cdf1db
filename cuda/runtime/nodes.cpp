// The calls that add a graph's nodes, and that get and set what they do.
#include <bit>

#include "cuda/runtime/call.h"
#include "cuda/runtime/copies.h"
#include "cuda/runtime/registry.h"

using namespace ptxemu::cuda::runtime;

namespace {

template <class Parameters>
CUDA_KERNEL_NODE_PARAMS_v3 driver_kernel(const Parameters& kernel) {
  const dim3 grid = kernel.gridDim;
  const dim3 block = kernel.blockDim;
  return {function_of(kernel.func), grid.x,      grid.y, grid.z, block.x, block.y, block.z, kernel.sharedMemBytes,
          kernel.kernelParams,      kernel.extra};
}

// The other kinds of node are described alike in both APIs.
CUgraphNodeParams driver_node(const cudaGraphNodeParams& node) {
  auto converted = std::bit_cast<CUgraphNodeParams>(node);
  if (node.type == cudaGraphNodeTypeKernel) converted.kernel = driver_kernel(node.kernel);
  if (node.type == cudaGraphNodeTypeMemcpy) converted.memcpy = {.copyParams = box_copy(node.memcpy.copyParams)};
  return converted;
}

CUgraphNodeParams kernel_node(const cudaKernelNodeParams* kernel) {
  return {.type = CU_GRAPH_NODE_TYPE_KERNEL, .kernel = driver_kernel(at(kernel))};
}

CUgraphNodeParams copy_node(const CUDA_MEMCPY3D& copy) {
  return {.type = CU_GRAPH_NODE_TYPE_MEMCPY, .memcpy = {.copyParams = copy}};
}

void add(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies, size_t count,
         CUgraphNodeParams parameters) {
  drive(cuGraphAddNode, node, graph, dependencies, count, &parameters);
}
void set(cudaGraphNode_t node, CUgraphNodeParams parameters) { drive(cuGraphNodeSetParams, node, &parameters); }
void set(cudaGraphExec_t executable, cudaGraphNode_t node, CUgraphNodeParams parameters) {
  drive(cuGraphExecNodeSetParams, executable, node, &parameters);
}

}  // namespace

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                             const cudaGraphEdgeData* data, size_t count, cudaGraphNodeParams* parameters) {
  return call([&] {
    CUgraphNodeParams converted = driver_node(at(parameters));
    drive(cuGraphAddNode_v2, node, graph, dependencies, data, count, &converted);
    if (parameters->type == cudaGraphNodeTypeMemAlloc) parameters->alloc.dptr = convert<void*>(converted.alloc.dptr);
    if (parameters->type == cudaGraphNodeTypeConditional)
      parameters->conditional.phGraph_out = converted.conditional.phGraph_out;
  });
}
cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* parameters) {
  return call([&] { set(node, driver_node(at(parameters))); });
}
cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       cudaGraphNodeParams* parameters) {
  return call([&] { set(executable, node, driver_node(at(parameters))); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                   size_t count, const cudaMemcpy3DParms* copy) {
  return call([&] { add(node, graph, dependencies, count, copy_node(box_copy(at(copy)))); });
}
cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* copy) {
  return call([&] { set(node, copy_node(box_copy(at(copy)))); });
}
cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* copy) {
  return call([&] { set(executable, node, copy_node(box_copy(at(copy)))); });
}
cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* copy) {
  return call([&] {
    CUDA_MEMCPY3D held;
    drive(cuGraphMemcpyNodeGetParams, node, &held);
    at(copy) = runtime_copy(held);
  });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                     size_t count, void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return call([&] { add(node, graph, dependencies, count, copy_node(linear_copy(to, from, size, kind))); });
}
cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from, size_t size,
                                           cudaMemcpyKind kind) {
  return call([&] { set(node, copy_node(linear_copy(to, from, size, kind))); });
}
cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                               const void* from, size_t size, cudaMemcpyKind kind) {
  return call([&] { set(executable, node, copy_node(linear_copy(to, from, size, kind))); });
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                           const cudaGraphNode_t* dependencies, size_t count, const void* symbol,
                                           const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  return call(
      [&] { add(node, graph, dependencies, count, copy_node(copy_to_symbol(symbol, from, size, offset, kind))); });
}
cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void* symbol, const void* from,
                                                 size_t size, size_t offset, cudaMemcpyKind kind) {
  return call([&] { set(node, copy_node(copy_to_symbol(symbol, from, size, offset, kind))); });
}
cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                     const void* symbol, const void* from, size_t size, size_t offset,
                                                     cudaMemcpyKind kind) {
  return call([&] { set(executable, node, copy_node(copy_to_symbol(symbol, from, size, offset, kind))); });
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                             const cudaGraphNode_t* dependencies, size_t count, void* to,
                                             const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  return call(
      [&] { add(node, graph, dependencies, count, copy_node(copy_from_symbol(to, symbol, size, offset, kind))); });
}
cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void* to, const void* symbol, size_t size,
                                                   size_t offset, cudaMemcpyKind kind) {
  return call([&] { set(node, copy_node(copy_from_symbol(to, symbol, size, offset, kind))); });
}
cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                                       const void* symbol, size_t size, size_t offset,
                                                       cudaMemcpyKind kind) {
  return call([&] { set(executable, node, copy_node(copy_from_symbol(to, symbol, size, offset, kind))); });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                   size_t count, const cudaKernelNodeParams* kernel) {
  return call([&] { add(node, graph, dependencies, count, kernel_node(kernel)); });
}
cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* kernel) {
  return call([&] { set(node, kernel_node(kernel)); });
}
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* kernel) {
  return call([&] { set(executable, node, kernel_node(kernel)); });
}
cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* kernel) {
  return call([&] {
    CUDA_KERNEL_NODE_PARAMS held;
    drive(cuGraphKernelNodeGetParams_v2, node, &held);
    const void* function = held.kern != nullptr ? host_function_of(reinterpret_cast<CUfunction>(held.kern)) : held.func;
    at(kernel) = {const_cast<void*>(function),
                  {held.gridDimX, held.gridDimY, held.gridDimZ},
                  {held.blockDimX, held.blockDimY, held.blockDimZ},
                  held.sharedMemBytes,
                  held.kernelParams,
                  held.extra};
  });
}
cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            cudaKernelNodeAttrValue* value) {
  return forward(cuGraphKernelNodeGetAttribute, node, id, value);
}
cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            const cudaKernelNodeAttrValue* value) {
  return forward(cuGraphKernelNodeSetAttribute, node, id, value);
}
cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from) {
  return forward(cuGraphKernelNodeCopyAttributes, to, from);
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                   size_t count, const cudaMemsetParams* fill) {
  return forward(cuGraphAddMemsetNode, node, graph, dependencies, count, fill, nullptr);
}
cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* fill) {
  return forward(cuGraphMemsetNodeGetParams, node, fill);
}
cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* fill) {
  return forward(cuGraphMemsetNodeSetParams, node, fill);
}
cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* fill) {
  return forward(cuGraphExecMemsetNodeSetParams, executable, node, fill, nullptr);
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                 size_t count, const cudaHostNodeParams* host) {
  return forward(cuGraphAddHostNode, node, graph, dependencies, count, host);
}
cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* host) {
  return forward(cuGraphHostNodeGetParams, node, host);
}
cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* host) {
  return forward(cuGraphHostNodeSetParams, node, host);
}
cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* host) {
  return forward(cuGraphExecHostNodeSetParams, executable, node, host);
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                  size_t count) {
  return forward(cuGraphAddEmptyNode, node, graph, dependencies, count);
}
cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                       size_t count, cudaGraph_t child) {
  return forward(cuGraphAddChildGraphNode, node, graph, dependencies, count, child);
}
cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return forward(cuGraphChildGraphNodeGetGraph, node, child);
}
cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node, cudaGraph_t child) {
  return forward(cuGraphExecChildGraphNodeSetParams, executable, node, child);
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                        size_t count, cudaEvent_t event) {
  return forward(cuGraphAddEventRecordNode, node, graph, dependencies, count, event);
}
cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return forward(cuGraphEventRecordNodeGetEvent, node, event);
}
cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return forward(cuGraphEventRecordNodeSetEvent, node, event);
}
cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node, cudaEvent_t event) {
  return forward(cuGraphExecEventRecordNodeSetEvent, executable, node, event);
}
cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                      size_t count, cudaEvent_t event) {
  return forward(cuGraphAddEventWaitNode, node, graph, dependencies, count, event);
}
cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return forward(cuGraphEventWaitNodeGetEvent, node, event);
}
cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return forward(cuGraphEventWaitNodeSetEvent, node, event);
}
cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node, cudaEvent_t event) {
  return forward(cuGraphExecEventWaitNodeSetEvent, executable, node, event);
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                     size_t count, cudaMemAllocNodeParams* allocation) {
  return forward(cuGraphAddMemAllocNode, node, graph, dependencies, count, allocation);
}
cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* allocation) {
  return forward(cuGraphMemAllocNodeGetParams, node, allocation);
}
cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                    size_t count, void* pointer) {
  return forward(cuGraphAddMemFreeNode, node, graph, dependencies, count, pointer);
}
cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* result) {
  return forward(cuGraphMemFreeNodeGetParams, node, static_cast<void**>(result));
}
