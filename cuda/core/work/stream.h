// Streams and events, which order tasks, or the nodes of a graph while that is being captured.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "cuda/core/graphs/capture.h"
#include "cuda/core/work/operation.h"
#include "cuda/core/work/queue.h"

namespace ptxemu::cuda {

class Context;

struct Event {
  Context* context = nullptr;
  unsigned flags = 0;
  // Its last record is one of these two, or there was none.
  TaskRef task;
  CapturePoint captured;

  void record(TaskRef last) {
    task = std::move(last);
    captured = {};
  }
  // Throws if it stands for a point in a capture, where there is nothing to wait for.
  void check_not_captured() const;
};

class Stream : public std::enable_shared_from_this<Stream> {
 public:
  enum class Kind : std::uint8_t {
    legacy,    // waits for all blocking streams, and they for it
    blocking,  // per-thread default streams too
    non_blocking,
  };

  Stream(Context& context, Kind kind, int priority = 0);

  Context& context() const { return context_; }
  Kind kind() const { return kind_; }
  std::uint64_t id() const { return id_; }
  const TaskRef& last_task() const { return last_; }

  // Runs it in order, or adds it to the graph being captured.
  void submit(Operation operation);
  // The same, with the waiting and staging that pageable memory calls for.
  void submit_copy(Copy copy);
  void record(const std::shared_ptr<Event>& event);
  void await(const std::shared_ptr<Event>& event);

  // These throw during a capture, and for a fault of the work that they find finished.
  bool is_idle();
  void synchronize();
  // For what cannot be captured. It invalidates the capture that it throws for.
  void check_not_capturing();

  TaskRef enqueue(Work work, const TaskRef& also_after = nullptr);

  CapturePoint captured;
  // Hints, which change nothing here.
  std::map<CUstreamAttrID, CUstreamAttrValue> attributes;

 private:
  // The unfinished tasks that the next one must follow.
  std::vector<TaskRef> prerequisites() const;

  Context& context_;
  Kind kind_;
  std::uint64_t id_;
  TaskRef last_;
};

}  // namespace ptxemu::cuda
