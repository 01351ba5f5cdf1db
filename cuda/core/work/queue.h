// When the device's work runs, and on which host thread.
//
// Work that is ready and cannot wait for the program runs at once, on the thread that submits it. That is the quickest,
// and makes most programs repeatable. All other work goes to worker threads, which are added as needed so that a
// blocked task never holds up an unrelated one. Kernels run one at a time, the earliest ready one first.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>
#include "cuda/core/work/timeline.h"

namespace ptxemu::cuda {

struct Work {
  // Called with the lock held, which it gives up if it is a kernel or may wait. It must not throw.
  std::function<void()> run;
  bool is_kernel = false;
  // Whether it may wait for something that the program has yet to do.
  bool may_wait = false;
};

struct Task {
  Work work;
  std::uint64_t number = 0;
  std::size_t unfinished_prerequisites = 0;
  std::vector<std::shared_ptr<Task>> dependents;
  std::optional<std::chrono::steady_clock::time_point> finished;
  WorkClock clock;
};
using TaskRef = std::shared_ptr<Task>;

// Null stands for no work.
inline bool is_finished(const TaskRef& task) { return !task || task->finished; }

// The queue's lock guards all of the library's state. Every member is called with it held, and those that wait release
// it meanwhile.
class Queue {
 public:
  std::mutex& lock() { return lock_; }
  class Unlocked {
   public:
    explicit Unlocked(Queue& queue) : lock_(queue.lock_) { lock_.unlock(); }
    Unlocked(const Unlocked&) = delete;
    ~Unlocked() { lock_.lock(); }

   private:
    std::mutex& lock_;
  };

  // Adding a task and starting it are two steps, so that a stream knows its last task before that runs.
  TaskRef add(Work work, std::span<const TaskRef> prerequisites);
  void start(const TaskRef& task);

  void wait(TaskRef task);
  // Holds back a program that submits without end, as a GPU's queue would. A task that adds others must not call it,
  // since all that fills the queue may be waiting for that task.
  void wait_for_room();
  bool kernel_is_running() const { return kernel_is_running_; }
  void wait_between_kernels();
  // Lets the ready tasks run, and then starts no more. Returns false if a kernel is still running after `patience`.
  bool close(std::chrono::seconds patience);
  bool is_closed() const { return closed_; }

 private:
  bool can_start_kernel() const { return !kernel_is_running_ && waiting_between_kernels_ == 0; }
  std::map<std::uint64_t, TaskRef>* next_ready();
  void make_ready(const TaskRef& task);
  void run(Task& task);
  void wake_worker();
  void serve();

  std::mutex lock_;
  std::condition_variable_any work_ready_;
  std::condition_variable_any progress_;
  // Keyed by the tasks' numbers.
  std::map<std::uint64_t, TaskRef> ready_kernels_;
  std::map<std::uint64_t, TaskRef> ready_others_;
  std::uint64_t added_ = 0;
  std::uint64_t unfinished_ = 0;
  std::uint32_t idle_workers_ = 0;
  std::uint32_t waiting_between_kernels_ = 0;
  bool kernel_is_running_ = false;
  bool closed_ = false;
};

}  // namespace ptxemu::cuda
