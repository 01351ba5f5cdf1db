// All that a stream can be given to do, and that a graph's node can hold.
#pragma once

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "cuda/core/code/kernel_launch.h"
#include "cuda/core/memory/pool.h"
#include "cuda/core/memory/transfer.h"
#include "cuda/core/work/library_kernel.h"

namespace ptxemu::cuda {

struct Condition;
class Graph;
class Stream;
struct Event;

struct NoOperation {};

struct HostCall {
  CUhostFn function = nullptr;
  void* data = nullptr;
};

// Unlike a host call, it runs after a fault too.
struct Callback {
  CUstreamCallback function = nullptr;
  CUstream stream = nullptr;
  void* data = nullptr;
};

struct RecordEvent {
  std::shared_ptr<Event> event;
};

struct AwaitEvent {
  std::shared_ptr<Event> event;
};

struct ChildGraph {
  std::shared_ptr<Graph> graph;
};

struct Conditional {
  std::shared_ptr<Condition> condition;
  CUgraphConditionalNodeType type = CU_GRAPH_COND_TYPE_IF;
  std::vector<std::shared_ptr<Graph>> bodies;
  // The array of handles that the program was given when it added the node.
  std::vector<CUgraph> body_handles;
};

struct Allocate {
  std::shared_ptr<Lease> lease;
};

struct Free {
  CUdeviceptr address = 0;
};

// A word of 4 or 8 bytes.
struct WriteValue {
  CUdeviceptr address = 0;
  std::uint32_t size = 0;
  std::uint64_t value = 0;
};

struct AwaitValue : WriteValue {
  CUstreamWaitValue_flags relation = CU_STREAM_WAIT_VALUE_EQ;
};

using Operation = std::variant<NoOperation, KernelLaunch, Copy, Fill, HostCall, Callback, RecordEvent, AwaitEvent,
                               ChildGraph, Conditional, Allocate, Free, WriteValue, AwaitValue, LibraryKernel>;

// A copy or a fill of no bytes.
bool is_empty_transfer(const Operation& operation);

// Turns an operation into tasks of a stream that is not capturing.
void perform(Operation operation, Stream& stream);

// Runs the call on one of the library's threads, outside any stream's order.
void call_later(HostCall call);

// Whether this thread is inside a host call or a callback, which may not use CUDA.
bool is_in_callback();

}  // namespace ptxemu::cuda
