// Graphs, built node by node or captured from streams.
#include <initializer_list>
#include <utility>

#include "tests/cuda/device_test.h"

namespace ptxemu::cuda {
namespace {

class Graphs : public DeviceTest {
 protected:
  static cudaGraph_t new_graph() {
    cudaGraph_t graph = nullptr;
    EXPECT_OK(cudaGraphCreate(&graph, 0));
    return graph;
  }
  static cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned flags = 0) {
    cudaGraphExec_t executable = nullptr;
    EXPECT_OK(cudaGraphInstantiate(&executable, graph, flags));
    return executable;
  }

  // It lasts until the next call.
  const cudaKernelNodeParams* appending(unsigned digit) {
    digit_ = digit;
    parameters_ = {&program.append, 1, 1, 0, arguments_.data(), nullptr};
    return &parameters_;
  }
  cudaGraphNode_t add(cudaGraph_t graph, unsigned digit, std::initializer_list<cudaGraphNode_t> after = {}) {
    cudaGraphNode_t node = nullptr;
    EXPECT_OK(cudaGraphAddKernelNode(&node, graph, after.begin(), after.size(), appending(digit)));
    return node;
  }
  static cudaGraphConditionalHandle new_condition(cudaGraph_t graph, unsigned value) {
    cudaGraphConditionalHandle condition = 0;
    EXPECT_OK(cudaGraphConditionalHandleCreate(&condition, graph, value, cudaGraphCondAssignDefault));
    return condition;
  }
  // Body N appends N + 1.
  cudaGraph_t* add_conditional(cudaGraph_t graph, cudaGraphConditionalHandle condition,
                               cudaGraphConditionalNodeType type, unsigned bodies) {
    cudaGraphNodeParams parameters = {.type = cudaGraphNodeTypeConditional, .conditional = {condition, type, bodies}};
    cudaGraphNode_t node = nullptr;
    EXPECT_OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
    for (unsigned i = 0; i < bodies; ++i) add(parameters.conditional.phGraph_out[i], i + 1);
    return parameters.conditional.phGraph_out;
  }
  static cudaGraphNode_t only_node_of(cudaGraph_t graph) {
    cudaGraphNode_t node = nullptr;
    std::size_t count = 1;
    EXPECT_OK(cudaGraphGetNodes(graph, &node, &count));
    return node;
  }
  // The digits that one launch appends.
  unsigned run(cudaGraphExec_t executable) {
    *word = 0;
    EXPECT_OK(cudaGraphLaunch(executable, stream));
    EXPECT_OK(cudaStreamSynchronize(stream));
    return *word;
  }

  unsigned* word = pinned_word();
  cudaStream_t stream = new_stream();
  cudaStream_t other = new_stream();
  cudaEvent_t event = new_event();

 private:
  unsigned digit_ = 0;
  std::array<void*, 2> arguments_ = {&word, &digit_};
  cudaKernelNodeParams parameters_ = {};
};

TEST_F(Graphs, NodesRunInTheOrderOfTheirEdgesWhichMayFormNoCycle) {
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t second = add(graph, 2);
  cudaGraphNode_t third = add(graph, 3, {second});
  cudaGraphNode_t first = add(graph, 1);
  EXPECT_OK(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  EXPECT_EQ(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1), cudaErrorInvalidValue);
  EXPECT_EQ(run(instantiate(graph)), 123U);

  EXPECT_OK(cudaGraphAddDependencies(graph, &third, &first, nullptr, 1));
  cudaGraphExec_t executable = nullptr;
  EXPECT_EQ(cudaGraphInstantiate(&executable, graph, 0), cudaErrorInvalidValue);
}

TEST_F(Graphs, ClonesChildrenAndInstantiationsAreCopies) {
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t node = add(graph, 1);
  cudaGraph_t clone = nullptr;
  EXPECT_OK(cudaGraphClone(&clone, graph));
  cudaGraphNode_t copy = nullptr;
  EXPECT_OK(cudaGraphNodeFindInClone(&copy, node, clone));
  EXPECT_OK(cudaGraphKernelNodeSetParams(copy, appending(2)));
  cudaGraphNode_t child = nullptr;
  EXPECT_OK(cudaGraphAddChildGraphNode(&child, graph, &node, 1, clone));
  EXPECT_OK(cudaGraphKernelNodeSetParams(copy, appending(3)));
  cudaGraphExec_t executable = instantiate(graph);
  EXPECT_OK(cudaGraphDestroy(graph));
  EXPECT_EQ(run(executable), 12U);
  cudaGraphNodeType type = {};
  EXPECT_EQ(cudaGraphNodeGetType(node, &type), cudaErrorInvalidValue);
}

TEST_F(Graphs, AKernelNodeGivesBackItsParameters) {
  cudaKernelNodeParams held = {};
  EXPECT_OK(cudaGraphKernelNodeGetParams(add(new_graph(), 6), &held));
  EXPECT_EQ(held.func, &program.append);
  EXPECT_EQ(*static_cast<unsigned*>(held.kernelParams[1]), 6U);
}

TEST_F(Graphs, CopiedAttributesReplaceANodesOwn) {
  const auto with_cluster = [&](unsigned width) {
    cudaGraphNode_t node = add(new_graph(), 1);
    const cudaKernelNodeAttrValue value{.clusterDim = {width, 1, 1}};
    EXPECT_OK(cudaGraphKernelNodeSetAttribute(node, cudaKernelNodeAttributeClusterDimension, &value));
    return node;
  };
  cudaGraphNode_t node = with_cluster(2);
  EXPECT_OK(cudaGraphKernelNodeCopyAttributes(node, with_cluster(4)));
  cudaKernelNodeAttrValue value{};
  EXPECT_OK(cudaGraphKernelNodeGetAttribute(node, cudaKernelNodeAttributeClusterDimension, &value));
  EXPECT_EQ(value.clusterDim.x, 4U);
}

TEST_F(Graphs, AnInstantiationTakesNewParametersButNoNewShape) {
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t first = add(graph, 1);
  cudaGraphNode_t second = add(graph, 2, {first});
  cudaGraphExec_t executable = instantiate(graph);
  EXPECT_OK(cudaGraphExecKernelNodeSetParams(executable, second, appending(5)));
  EXPECT_EQ(run(executable), 15U);

  cudaGraph_t updated = new_graph();
  add(updated, 8, {add(updated, 7)});
  cudaGraphExecUpdateResultInfo verdict;
  EXPECT_OK(cudaGraphExecUpdate(executable, updated, &verdict));
  EXPECT_EQ(run(executable), 78U);
  add(updated, 9);
  EXPECT_EQ(cudaGraphExecUpdate(executable, updated, &verdict), cudaErrorGraphExecUpdateFailure);
  EXPECT_EQ(verdict.result, cudaGraphExecUpdateErrorTopologyChanged);
  EXPECT_OK(cudaGraphNodeSetEnabled(executable, first, 0));
  EXPECT_EQ(run(executable), 8U);
}

TEST_F(Graphs, ACaptureRunsNothingAndFollowsEventsIntoOtherStreams) {
  EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  append(word, 1, stream);
  EXPECT_OK(cudaEventRecord(event, stream));
  EXPECT_OK(cudaStreamWaitEvent(other, event, 0));
  EXPECT_OK(cudaLaunchHostFunc(other, [](void* value) { *static_cast<unsigned*>(value) += 1; }, word));
  EXPECT_OK(cudaEventRecord(event, other));
  EXPECT_OK(cudaStreamWaitEvent(stream, event, 0));
  append(word, 3, stream);
  cudaGraph_t graph = nullptr;
  EXPECT_OK(cudaStreamEndCapture(stream, &graph));
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(*word, 0U);
  std::size_t edges = 0;
  EXPECT_OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
  EXPECT_EQ(edges, 3U);
  EXPECT_EQ(run(instantiate(graph)), 23U);
}

TEST_F(Graphs, ACaptureMustJoinTheStreamsThatItForked) {
  EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_OK(cudaEventRecord(event, stream));
  EXPECT_OK(cudaStreamWaitEvent(other, event, 0));
  append(word, 1, other);
  cudaGraph_t graph = nullptr;
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureUnjoined);
  EXPECT_OK(cudaStreamQuery(other));
}

TEST_F(Graphs, WhatCannotBeCapturedInvalidatesTheCapture) {
  const auto expect_refusal = [&](auto offence, cudaError_t code) {
    EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    EXPECT_EQ(offence(), code);
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
    EXPECT_EQ(graph, nullptr);
  };
  void* pointer = nullptr;
  expect_refusal([&] { return cudaStreamSynchronize(stream); }, cudaErrorStreamCaptureUnsupported);
  expect_refusal([&] { return cudaMalloc(&pointer, 4); }, cudaErrorStreamCaptureUnsupported);
  expect_refusal([&] { return cudaStreamQuery(other); }, cudaErrorStreamCaptureUnsupported);
  expect_refusal([&] { return cudaEventSynchronize(event); }, cudaErrorStreamCaptureUnsupported);
  expect_refusal([&] { return cudaLaunchKernel(&program.greet, 1, 1025, nullptr, 0, stream); }, cudaErrorInvalidValue);
  expect_refusal([&] { return launch(program.greet, cudaStreamLegacy); }, cudaErrorStreamCaptureImplicit);
}

TEST_F(Graphs, MemoryThatAGraphAllocatesMustBeFreedBeforeItsNextLaunch) {
  void* memory = nullptr;
  EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_OK(cudaMallocAsync(&memory, 4, stream));
  EXPECT_OK(cudaMemsetAsync(memory, 2, 4, stream));
  EXPECT_OK(cudaMemcpyAsync(word, memory, 4, cudaMemcpyDeviceToHost, stream));
  cudaGraph_t graph = nullptr;
  EXPECT_OK(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t executable = instantiate(graph);
  EXPECT_EQ(run(executable), 0x02020202U);
  EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaErrorInvalidValue);
  EXPECT_OK(cudaFreeAsync(memory, stream));
  EXPECT_EQ(run(executable), 0x02020202U);

  EXPECT_OK(cudaGraphExecDestroy(executable));
  executable = instantiate(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
  EXPECT_EQ(run(executable), 0x02020202U);
  EXPECT_OK(cudaGraphExecDestroy(executable));
  EXPECT_OK(cudaGraphDestroy(graph));
  EXPECT_EQ(read(static_cast<unsigned*>(memory)), 0x02020202U);
  EXPECT_OK(cudaFree(memory));
}

TEST_F(Graphs, AConditionalNodeRunsTheBodyThatItsValueChooses) {
  const auto chosen = [&](cudaGraphConditionalNodeType type, unsigned bodies, unsigned value) {
    cudaGraph_t graph = new_graph();
    add_conditional(graph, new_condition(graph, value), type, bodies);
    add(graph, 9, {only_node_of(graph)});
    return run(instantiate(graph));
  };
  EXPECT_EQ(chosen(cudaGraphCondTypeIf, 1, 7), 19U);
  EXPECT_EQ(chosen(cudaGraphCondTypeIf, 1, 0), 9U);
  EXPECT_EQ(chosen(cudaGraphCondTypeIf, 2, 0), 29U);
  EXPECT_EQ(chosen(cudaGraphCondTypeSwitch, 3, 2), 39U);
  EXPECT_EQ(chosen(cudaGraphCondTypeSwitch, 3, 3), 9U);
  EXPECT_EQ(chosen(cudaGraphCondTypeWhile, 1, 0), 9U);
}

TEST_F(Graphs, ALoopRepeatsUntilAKernelClearsItsValueWhichEachLaunchSetsAnew) {
  cudaGraph_t graph = new_graph();
  const cudaGraphConditionalHandle condition = new_condition(graph, 1);
  cudaGraph_t body = *add_conditional(graph, condition, cudaGraphCondTypeWhile, 1);
  cudaGraphNode_t appends = only_node_of(body);
  EXPECT_OK(cudaStreamBeginCaptureToGraph(stream, body, &appends, nullptr, 1, cudaStreamCaptureModeGlobal));
  EXPECT_OK(launch(program.set_if_below, stream, word, 1000U, condition));
  EXPECT_OK(cudaStreamEndCapture(stream, nullptr));
  cudaGraphExec_t executable = instantiate(graph);
  EXPECT_OK(cudaGraphDestroy(graph));
  EXPECT_EQ(run(executable), 1111U);
  EXPECT_EQ(run(executable), 1111U);
}

TEST_F(Graphs, AConditionalNodesBodyRunsThoughTheQueueIsFullOfWorkThatWaitsForIt) {
  constexpr int more_than_the_queue_holds = 70'000;
  cudaGraph_t graph = new_graph();
  add_conditional(graph, new_condition(graph, 1), cudaGraphCondTypeIf, 1);
  cudaGraphExec_t executable = instantiate(graph);
  {
    Gate gate(stream);
    EXPECT_OK(cudaGraphLaunch(executable, stream));
    std::atomic<int> recorded = 0;
    // Each adds its task before it is held back, so together they keep the queue full while the gate's few tasks end.
    std::array<std::jthread, 16> fillers;
    for (std::jthread& filler : fillers) {
      filler = std::jthread([&] {
        while (++recorded < more_than_the_queue_holds) EXPECT_OK(cudaEventRecord(event, stream));
      });
    }
    for (int before = -1; recorded < 60'000 || std::exchange(before, recorded) != recorded;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    gate.open();
  }
  EXPECT_EQ(*word, 1U);
}

TEST_F(Graphs, AConditionalNodeCannotBeClonedAndItsBodyCannotRecordAnEvent) {
  cudaGraph_t graph = new_graph();
  cudaGraph_t body = *add_conditional(graph, new_condition(graph, 1), cudaGraphCondTypeIf, 1);
  cudaGraph_t clone = nullptr;
  EXPECT_EQ(cudaGraphClone(&clone, graph), cudaErrorNotSupported);
  cudaGraphNode_t node = nullptr;
  EXPECT_OK(cudaGraphAddEventRecordNode(&node, body, nullptr, 0, event));
  cudaGraphExec_t executable = nullptr;
  EXPECT_EQ(cudaGraphInstantiate(&executable, graph, 0), cudaErrorInvalidValue);
}

TEST_F(Graphs, AUserObjectLastsUntilTheLastLaunchOfItsGraphEnds) {
  std::atomic<bool> destroyed = false;
  const auto destroy = [](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; };
  cudaUserObject_t object = nullptr;
  EXPECT_OK(cudaUserObjectCreate(&object, &destroyed, destroy, 1, cudaUserObjectNoDestructorSync));
  cudaGraph_t graph = new_graph();
  EXPECT_OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  EXPECT_EQ(cudaUserObjectRelease(object, 1), cudaErrorInvalidValue);
  cudaGraphExec_t executable = instantiate(graph);
  EXPECT_OK(cudaGraphDestroy(graph));

  Gate gate(stream);
  EXPECT_OK(cudaGraphLaunch(executable, stream));
  EXPECT_OK(cudaGraphExecDestroy(executable));
  EXPECT_OK(cudaUserObjectRetain(object, 1));
  EXPECT_OK(cudaUserObjectRelease(object, 1));
  EXPECT_FALSE(destroyed);
  gate.open();
  while (!destroyed) std::this_thread::yield();
  EXPECT_EQ(cudaUserObjectRetain(object, 1), cudaErrorInvalidValue);
}

}  // namespace
}  // namespace ptxemu::cuda
