// The calls about stream capture.
#include "cuda/driver/call.h"

using namespace ptxemu::cuda;

namespace {

void add_dependencies(CapturePoint& point, std::span<const CUgraphNode> nodes, const CUgraphEdgeData* data) {
  for (std::size_t i = 0; i < nodes.size(); ++i)
    point.depend_on(nodes[i], data == nullptr ? CUgraphEdgeData{} : data[i]);
}

std::span<const CUgraphNode> nodes_of(const Graph& graph, const CUgraphNode* first, std::size_t count) {
  for (CUgraphNode node : array_at(first, count)) graph.node(node);
  return {first, count};
}

}  // namespace

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
  return call([&] { begin_capture(*stream_of(stream), mode, nullptr); });
}

CUresult cuStreamBeginCaptureToGraph(CUstream handle, CUgraph graph_handle, const CUgraphNode* dependencies,
                                     const CUgraphEdgeData* data, size_t count, CUstreamCaptureMode mode) {
  return call([&] {
    const std::shared_ptr<Stream> stream = stream_of(handle);
    const std::shared_ptr<Graph> graph = device().graphs.at(graph_handle);
    const std::span<const CUgraphNode> nodes = nodes_of(*graph, dependencies, count);
    begin_capture(*stream, mode, graph);
    add_dependencies(stream->captured, nodes, data);
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return call([&] {
    offer(graph, nullptr);
    offer(graph, device().graphs.add(end_capture(*stream_of(stream))));
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return answer(mode, [&] { return exchange_thread_capture_mode(*mode); });
}

CUresult cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                                   const CUgraphNode** dependencies, const CUgraphEdgeData** data, size_t* count) {
  return answer(status, [&] {
    const std::shared_ptr<Stream> stream = stream_of(handle);
    require(stream->kind() != Stream::Kind::legacy || capture_of_blocking_stream(stream->context()) == nullptr,
            CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    const CapturePoint& point = stream->captured;
    if (!point.capture) return CU_STREAM_CAPTURE_STATUS_NONE;
    if (!point.capture->is_valid) return CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    offer(id, point.capture->id);
    offer(graph, reinterpret_cast<CUgraph>(point.capture->graph.get()));
    offer(dependencies, point.nodes.data());
    offer(data, point.edge_data.data());
    offer(count, point.nodes.size());
    return CU_STREAM_CAPTURE_STATUS_ACTIVE;
  });
}
CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                                   const CUgraphNode** dependencies, size_t* count) {
  return cuStreamGetCaptureInfo_v3(stream, status, id, graph, dependencies, nullptr, count);
}
CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id) {
  return cuStreamGetCaptureInfo_v2(stream, status, id, nullptr, nullptr, nullptr);
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return cuStreamGetCaptureInfo(stream, status, nullptr);
}

CUresult cuStreamUpdateCaptureDependencies_v2(CUstream handle, CUgraphNode* dependencies, const CUgraphEdgeData* data,
                                              size_t count, unsigned flags) {
  return call([&] {
    check_flags(flags, CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    const std::shared_ptr<Stream> stream = stream_of(handle);
    require(stream->captured.capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    // The arguments may be the arrays that cuStreamGetCaptureInfo showed.
    CapturePoint updated = stream->captured;
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES) updated.clear_dependencies();
    add_dependencies(updated, nodes_of(*updated.capture->graph, dependencies, count), data);
    stream->captured = updated;
  });
}
CUresult cuStreamUpdateCaptureDependencies(CUstream stream, CUgraphNode* dependencies, size_t count, unsigned flags) {
  return cuStreamUpdateCaptureDependencies_v2(stream, dependencies, nullptr, count, flags);
}
