// The only file that uses TBB. ThreadSanitizer cannot see how the installed library orders its threads, so it does not
// instrument this file either, and is told of each fork and join instead.
#include "support/host_threads.h"

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <exception>
#include <utility>
#include <vector>

#include "support/progress.h"
#include "support/stop_token.h"

// These are null unless the program runs under ThreadSanitizer.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak]] void __tsan_release(void* address);
extern "C" [[gnu::weak]] void __tsan_acquire(void* address);
// NOLINTEND(readability-identifier-naming)

namespace ptxemu::support {
namespace {

// Tells ThreadSanitizer that all that a thread did before leave() happens before what another does after arrive().
struct Handover {
  void leave() {
    if (__tsan_release != nullptr) __tsan_release(this);
  }
  void arrive() {
    if (__tsan_acquire != nullptr) __tsan_acquire(this);
  }
};

// The calling thread's activity and stop token, which the threads that help it adopt.
struct Caller {
  const Activity* activity = Activity::current();
  StopToken* token = StopToken::current();

  template <class Work>
  void help_with(const Work& work) const {
    const Activity::Scope activity_scope(activity);
    const StopToken::Scope token_scope(token);
    work();
  }
};

}  // namespace

std::uint32_t host_cores() { return static_cast<std::uint32_t>(tbb::info::default_concurrency()); }

void with_threads(std::uint32_t threads, const std::function<void()>& job) {
  if (threads == 0 || std::cmp_greater_equal(threads, tbb::this_task_arena::max_concurrency())) {
    job();
  } else {
    tbb::task_arena(static_cast<int>(threads)).execute([&job, caller = Caller()] { caller.help_with(job); });
  }
}

void run_in_parallel(std::size_t tasks, const std::function<void(std::size_t)>& task) {
  std::vector<std::exception_ptr> errors(tasks);
  const Caller caller;
  Handover fork;
  Handover join;
  const auto run_task = [&](std::size_t index) {
    fork.arrive();
    try {
      caller.help_with([&] { task(index); });
    } catch (...) {
      errors[index] = std::current_exception();
    }
    join.leave();
  };
  // The calling program may use TBB too. Our tasks must not be cancelled along with its tasks, nor inherit the rounding
  // mode that this thread had when it first used TBB.
  tbb::task_group_context group(tbb::task_group_context::isolated, tbb::task_group_context::fp_settings);
  fork.leave();
  // A thread that waits here must not steal an outer task, or ever more outer tasks would hold memory at once.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, tasks, run_task, group); });
  join.arrive();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void run_parts(std::size_t parts, const std::function<void(std::size_t)>& part) {
  run_in_parallel(parts, [&](std::size_t index) {
    check_for_stop();
    part(index);
  });
}

}  // namespace ptxemu::support
