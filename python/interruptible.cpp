// Python runs its signal handlers on the main thread, and only when asked. So that thread leaves the job to another,
// and keeps asking.
#include "python/interruptible.h"

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "ptxemu/ptxemu.h"

namespace ptxemu::python {
namespace {

namespace nb = nanobind;

// It lasts as long as the process, since starting a thread costs more than a small launch.
class Worker {
 public:
  Worker() {
    std::thread([this] { serve(); }).detach();
  }

  std::future<void> start(std::function<void()> job) {
    std::unique_lock lock(mutex_);
    next_ = std::packaged_task<void()>(std::move(job));
    std::future<void> result = next_.get_future();
    lock.unlock();
    has_work_.notify_one();
    return result;
  }

  // A forked child has none of its parent's threads.
  const pid_t process = getpid();

 private:
  [[noreturn]] void serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      has_work_.wait(lock, [this] { return next_.valid(); });
      std::packaged_task<void()> task = std::move(next_);
      lock.unlock();
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::packaged_task<void()> next_;
};

// Only the main thread uses it. It is null during a call, so a signal handler that makes another gets its own.
Worker* idle_worker = nullptr;

}  // namespace

void run_interruptibly(const std::function<void()>& job) {
  const pid_t process = getpid();
  if (gettid() != process) {
    const nb::gil_scoped_release unlocked;
    return job();
  }
  Worker* worker = std::exchange(idle_worker, nullptr);
  if (worker == nullptr || worker->process != process) worker = new Worker;
  const StopToken token;
  std::future<void> running = worker->start([&] { token.watch(job); });
  const auto has_ended = [&] {
    const nb::gil_scoped_release unlocked;
    return running.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready;
  };
  bool has_raised = false;
  while (!has_ended()) {
    has_raised = has_raised || PyErr_CheckSignals() != 0;
    if (has_raised) token.request_stop();
  }
  idle_worker = worker;
  if (has_raised) throw nb::python_error();
  running.get();
}

}  // namespace ptxemu::python
