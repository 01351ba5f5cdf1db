#include "cuda/core/work/queue.h"

#include <thread>
#include <utility>

namespace ptxemu::cuda {
namespace {

constexpr std::uint64_t most_unfinished = 1 << 16;

}  // namespace

TaskRef Queue::add(Work work, std::span<const TaskRef> prerequisites) {
  TaskRef task = std::make_shared<Task>(Task{.work = std::move(work), .number = added_++});
  ++unfinished_;
  for (const TaskRef& prerequisite : prerequisites) {
    if (is_finished(prerequisite)) continue;
    prerequisite->dependents.push_back(task);
    ++task->unfinished_prerequisites;
  }
  return task;
}

void Queue::start(const TaskRef& task) {
  if (task->unfinished_prerequisites != 0) return;
  const bool its_turn = !task->work.is_kernel || (can_start_kernel() && ready_kernels_.empty());
  if (its_turn && !task->work.may_wait) {
    run(*task);
  } else {
    make_ready(task);
  }
  wake_worker();
}

void Queue::wait_for_room() {
  progress_.wait(lock_, [this] { return unfinished_ < most_unfinished; });
}

void Queue::wait(TaskRef task) {
  progress_.wait(lock_, [&] { return is_finished(task); });
}

void Queue::wait_between_kernels() {
  if (!kernel_is_running_) return;
  ++waiting_between_kernels_;
  progress_.wait(lock_, [this] { return !kernel_is_running_; });
  --waiting_between_kernels_;
  wake_worker();  // it cannot start before the caller gives up the lock
}

bool Queue::close(std::chrono::seconds patience) {
  progress_.wait_for(lock_, patience, [this] { return !kernel_is_running_ && next_ready() == nullptr; });
  closed_ = true;
  return !kernel_is_running_;
}

std::map<std::uint64_t, TaskRef>* Queue::next_ready() {
  if (closed_) return nullptr;
  if (!ready_others_.empty()) return &ready_others_;
  return !ready_kernels_.empty() && can_start_kernel() ? &ready_kernels_ : nullptr;
}

void Queue::make_ready(const TaskRef& task) {
  (task->work.is_kernel ? ready_kernels_ : ready_others_).emplace(task->number, task);
}

void Queue::run(Task& task) {
  const Work work = std::exchange(task.work, {});
  if (work.is_kernel) kernel_is_running_ = true;
  if (work.is_kernel || work.may_wait) wake_worker();  // for whatever else is ready
  if (work.may_wait) progress_.notify_all();           // close() does not wait for this
  if (work.run) work.run();
  if (work.is_kernel) kernel_is_running_ = false;

  task.finished = std::chrono::steady_clock::now();
  --unfinished_;
  for (const TaskRef& dependent : std::exchange(task.dependents, {})) {
    if (--dependent->unfinished_prerequisites == 0) make_ready(dependent);
  }
  progress_.notify_all();
}

void Queue::wake_worker() {
  if (next_ready() == nullptr) return;
  if (idle_workers_ > 0) return work_ready_.notify_one();
  std::thread(&Queue::serve, this).detach();
  ++idle_workers_;
}

void Queue::serve() {
  const std::scoped_lock held(lock_);
  while (true) {
    work_ready_.wait(lock_, [this] { return next_ready() != nullptr; });
    auto& ready = *next_ready();
    const TaskRef task = ready.extract(ready.begin()).mapped();
    --idle_workers_;
    run(*task);
    ++idle_workers_;
  }
}

}  // namespace ptxemu::cuda
