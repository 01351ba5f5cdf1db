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
  // What the event last recorded: a task, a point in a capture, or neither.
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

  // Runs the operation in the stream's order, or adds it to the graph being captured.
  void submit(Operation operation);
  // The same, with the waiting and staging that pageable memory calls for.
  void submit_copy(Copy copy);
  void record(const std::shared_ptr<Event>& event);
  void await(const std::shared_ptr<Event>& event);

  // These throw during a capture, and if work that has finished had a fault.
  bool is_idle();
  void synchronize();
  // Calls that cannot be captured check this. During a capture, it invalidates the capture and throws.
  void check_not_capturing();

  // The place of the work that is enqueued next, if races between streams are looked for.
  std::optional<WorkStamp> stamp();
  TaskRef enqueue(Work work, const TaskRef& also_after = nullptr);

  CapturePoint captured;
  TimelinePosition position;
  // Hints, which change nothing here.
  std::map<CUstreamAttrID, CUstreamAttrValue> attributes;

 private:
  // The unfinished tasks that the next one must follow.
  std::vector<TaskRef> prerequisites() const;
  void follow_implicit_order();
  void note_awaited();

  Context& context_;
  Kind kind_;
  std::uint64_t id_;
  TaskRef last_;
};

}  // namespace ptxemu::cuda
