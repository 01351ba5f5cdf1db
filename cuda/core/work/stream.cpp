#include "cuda/core/work/stream.h"

#include <utility>

#include "cuda/core/device.h"

namespace ptxemu::cuda {

void Event::check_not_captured() const {
  if (!captured.capture) return;
  require(captured.capture->graph != nullptr);
  captured.capture->invalidate();
  throw Error(CUDA_ERROR_CAPTURED_EVENT);
}

Stream::Stream(Context& context, Kind kind, int priority) : context_(context), kind_(kind), id_(device().next_id()) {
  position.chain = id_;
  attributes[CU_LAUNCH_ATTRIBUTE_PRIORITY].priority = priority;
}

std::vector<TaskRef> Stream::prerequisites() const {
  std::vector<TaskRef> tasks;
  for (const std::shared_ptr<Stream>& other : context_.busy_streams()) {
    const bool implicit = (kind_ == Kind::legacy && other->kind_ == Kind::blocking) ||
                          (kind_ == Kind::blocking && other->kind_ == Kind::legacy);
    if (implicit || other.get() == this) tasks.push_back(other->last_);
  }
  return tasks;
}

void Stream::follow_implicit_order() {
  if (kind_ == Kind::legacy) position.clock.join(context_.submitted.in_blocking_streams);
  if (kind_ == Kind::blocking) position.clock.join(context_.submitted.in_legacy_stream);
}

std::optional<WorkStamp> Stream::stamp() {
  if (!device().engine.checks_streams() || position.fixed) return position.fixed;
  follow_implicit_order();
  WorkStamp stamp{position.chain, ++device().last_work, position.clock};
  position.clock.raise(stamp.chain, stamp.number);
  return stamp;
}

void Stream::note_awaited() {
  follow_implicit_order();
  device().engine.note_awaited(position.clock);
}

TaskRef Stream::enqueue(Work work, const TaskRef& also_after) {
  std::vector<TaskRef> after = prerequisites();
  if (also_after) after.push_back(also_after);
  const TaskRef task = device().queue.add(std::move(work), after);
  if (device().engine.checks_streams()) {
    follow_implicit_order();
    if (also_after) position.clock.join(also_after->clock);
    task->clock = position.clock;
    SubmittedWork& submitted = context_.submitted;
    submitted.in_any_stream.join(position.clock);
    if (kind_ == Kind::legacy) submitted.in_legacy_stream.join(position.clock);
    if (kind_ == Kind::blocking) submitted.in_blocking_streams.join(position.clock);
    for (WorkClock* clock :
         {&position.clock, &submitted.in_any_stream, &submitted.in_legacy_stream, &submitted.in_blocking_streams})
      clock->forget(device().engine.awaited());
  }
  last_ = task;
  context_.note_busy(shared_from_this());
  device().queue.start(task);
  return task;
}

void Stream::check_not_capturing() {
  if (captured.capture) captured.capture->refuse(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  if (kind_ != Kind::legacy) return;
  if (Capture* capture = capture_of_blocking_stream(context_)) capture->refuse(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
}

void Stream::submit(Operation operation) {
  if (captured.capture)
    return is_empty_transfer(operation) ? captured.capture->check_valid() : captured.append(std::move(operation));
  check_not_capturing();
  perform(std::move(operation), *this);
  device().queue.wait_for_room();
}

void Stream::submit_copy(Copy copy) {
  if (captured.capture) return submit(std::move(copy));
  const bool waits = copy.writes_pageable_memory();
  if (!waits && copy.reads_pageable_memory() && !prerequisites().empty()) copy.stage();
  submit(std::move(copy));
  if (waits) context_.wait(last_);
}

void Stream::record(const std::shared_ptr<Event>& event) {
  require(event->context == &context_, CUDA_ERROR_INVALID_HANDLE);
  if (!captured.capture) return submit(RecordEvent{event});
  captured.capture->check_valid();
  event->task = nullptr;
  event->captured = captured;
}

void Stream::await(const std::shared_ptr<Event>& event) {
  if (event->captured.capture) return join_capture(*this, event->captured);
  if (!captured.capture) return submit(AwaitEvent{event});
  if (event->task) captured.capture->refuse(CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
}

bool Stream::is_idle() {
  check_not_capturing();
  context_.reveal_fault();
  const bool idle = kind_ == Kind::legacy ? prerequisites().empty() : is_finished(last_);
  if (idle) note_awaited();
  return idle;
}

void Stream::synchronize() {
  check_not_capturing();
  if (kind_ == Kind::legacy) {
    for (const TaskRef& task : prerequisites()) device().queue.wait(task);
    note_awaited();
  }
  context_.wait(last_);
}

}  // namespace ptxemu::cuda
