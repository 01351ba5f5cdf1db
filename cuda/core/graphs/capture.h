// Stream capture: streams that add nodes to a graph instead of running work, and the rules that keep the two apart.
#pragma once

#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include "cuda/core/graphs/graph.h"

namespace ptxemu::cuda {

class Context;

struct Capture {
  std::uint64_t id = 0;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::thread::id thread;
  // These two are empty once the capture has ended. The stream that began it is listed first.
  std::shared_ptr<Graph> graph;
  std::vector<std::shared_ptr<Stream>> streams;
  bool is_valid = true;
  bool made_graph = false;

  void invalidate() { is_valid = false; }
  void check_valid() const { require(is_valid, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED); }
  // Invalidates the capture, and throws.
  [[noreturn]] void refuse(CUresult code);
};

// How far a stream or an event has got in a capture, if it is in one.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  // What the next node depends on, in the two arrays that cuStreamGetCaptureInfo returns.
  std::vector<CUgraphNode> nodes;
  std::vector<CUgraphEdgeData> edge_data;

  void depend_on(CUgraphNode node, const CUgraphEdgeData& data = {});
  void clear_dependencies();
  void append(Operation operation);
};

// Captures into a new graph if `graph` is null.
void begin_capture(Stream& stream, CUstreamCaptureMode mode, std::shared_ptr<Graph> graph);
// Makes the stream wait for an event that was recorded in a capture.
void join_capture(Stream& stream, const CapturePoint& point);
std::shared_ptr<Graph> end_capture(Stream& stream);
void abandon_capture_begun_by(const Stream& stream);
void abandon_captures(const Context& context);

// The capture of a stream that the legacy stream would have to wait for, or null.
Capture* capture_of_blocking_stream(const Context& context);
// Throws if the context has a capture. Calls that wait for all of a context's work check this.
void check_no_capture_in(const Context& context);
// Throws if the capture modes forbid a call that a graph would not repeat, such as cuMemAlloc.
void check_safe_during_capture();
CUstreamCaptureMode exchange_thread_capture_mode(CUstreamCaptureMode mode);

}  // namespace ptxemu::cuda
