#include "cuda/core/graphs/capture.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "cuda/core/device.h"

namespace ptxemu::cuda {
namespace {

thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

void check_mode(CUstreamCaptureMode mode) { require(mode <= CU_STREAM_CAPTURE_MODE_RELAXED); }

bool is_in(const Capture& capture, const Context& context) { return &capture.streams.front()->context() == &context; }

// Whether the first stream has waited for all that the others were given.
bool is_joined(const Capture& capture) {
  std::vector<CUgraphNode> open = capture.streams.front()->captured.nodes;
  std::unordered_set<CUgraphNode> awaited(open.begin(), open.end());
  while (!open.empty()) {
    const Node& node = capture.graph->node(open.back());
    open.pop_back();
    for (const Edge& edge : node.dependencies) {
      if (awaited.insert(edge.from->handle()).second) open.push_back(edge.from->handle());
    }
  }
  return std::ranges::all_of(capture.streams, [&](const std::shared_ptr<Stream>& stream) {
    return std::ranges::all_of(stream->captured.nodes, [&](CUgraphNode node) { return awaited.contains(node); });
  });
}

std::shared_ptr<Graph> close(const std::shared_ptr<Capture>& capture, bool keep_graph) {
  if (!keep_graph && capture->made_graph) device().graphs.remove(capture->graph.get());
  for (const std::shared_ptr<Stream>& stream : std::exchange(capture->streams, {})) stream->captured = {};
  std::erase(device().captures, capture);
  return std::exchange(capture->graph, nullptr);
}

}  // namespace

void Capture::refuse(CUresult code) {
  check_valid();
  invalidate();
  throw Error(code);
}

void CapturePoint::depend_on(CUgraphNode node, const CUgraphEdgeData& data) {
  if (std::ranges::count(nodes, node) != 0) return;
  nodes.push_back(node);
  edge_data.push_back(data);
}

void CapturePoint::clear_dependencies() {
  nodes.clear();
  edge_data.clear();
}

void CapturePoint::append(Operation operation) {
  capture->check_valid();
  std::vector<Edge> edges;
  for (std::size_t i = 0; i < nodes.size(); ++i) edges.push_back({&capture->graph->node(nodes[i]), edge_data[i]});
  Node& node = capture->graph->add(std::move(operation), edges);
  clear_dependencies();
  depend_on(node.handle());
}

void begin_capture(Stream& stream, CUstreamCaptureMode mode, std::shared_ptr<Graph> graph) {
  check_mode(mode);
  require(stream.kind() != Stream::Kind::legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  require(!stream.captured.capture, CUDA_ERROR_ILLEGAL_STATE);
  const bool makes_graph = !graph;
  if (makes_graph) device().graphs.add(graph = std::make_shared<Graph>());
  stream.captured.capture = std::make_shared<Capture>(Capture{.id = device().next_id(),
                                                              .mode = mode,
                                                              .thread = std::this_thread::get_id(),
                                                              .graph = std::move(graph),
                                                              .streams = {stream.shared_from_this()},
                                                              .made_graph = makes_graph});
  device().captures.push_back(stream.captured.capture);
}

void join_capture(Stream& stream, const CapturePoint& point) {
  Capture& capture = *point.capture;
  require(capture.graph != nullptr);
  capture.check_valid();
  if (stream.kind() == Stream::Kind::legacy) capture.refuse(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (!stream.captured.capture) {
    stream.captured.capture = point.capture;
    capture.streams.push_back(stream.shared_from_this());
  } else if (stream.captured.capture != point.capture) {
    capture.invalidate();
    stream.captured.capture->refuse(CUDA_ERROR_STREAM_CAPTURE_MERGE);
  }
  for (std::size_t i = 0; i < point.nodes.size(); ++i) stream.captured.depend_on(point.nodes[i], point.edge_data[i]);
}

std::shared_ptr<Graph> end_capture(Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.captured.capture;
  require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
  if (capture->streams.front().get() != &stream) capture->refuse(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == std::this_thread::get_id(),
          CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  const bool joined = capture->is_valid && is_joined(*capture);
  std::shared_ptr<Graph> graph = close(capture, joined);
  capture->check_valid();
  require(joined, CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
  return graph;
}

void abandon_capture_begun_by(const Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.captured.capture;
  if (capture && capture->streams.front().get() == &stream) close(capture, false);
}

void abandon_captures(const Context& context) {
  for (const std::shared_ptr<Capture>& capture : std::vector(device().captures)) {
    if (is_in(*capture, context)) close(capture, false);
  }
}

Capture* capture_of_blocking_stream(const Context& context) {
  for (const std::shared_ptr<Capture>& capture : device().captures) {
    const bool blocks = std::ranges::count(capture->streams, Stream::Kind::blocking, &Stream::kind) != 0;
    if (blocks && is_in(*capture, context)) return capture.get();
  }
  return nullptr;
}

void check_no_capture_in(const Context& context) {
  for (const std::shared_ptr<Capture>& capture : device().captures) {
    if (is_in(*capture, context)) capture->refuse(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
}

void check_safe_during_capture() {
  if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  for (const std::shared_ptr<Capture>& capture : device().captures) {
    const bool forbids = capture->thread == std::this_thread::get_id()
                             ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED
                             : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == capture->mode;
    if (forbids) capture->refuse(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
}

CUstreamCaptureMode exchange_thread_capture_mode(CUstreamCaptureMode mode) {
  check_mode(mode);
  return std::exchange(thread_mode, mode);
}

}  // namespace ptxemu::cuda
