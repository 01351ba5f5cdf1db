#include "harness/verify/parallel.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <exception>
#include <vector>

namespace ptxemu::harness {

void with_threads(std::uint32_t threads, const std::function<void()>& job) {
  const int cores = tbb::this_task_arena::max_concurrency();
  tbb::task_arena(threads == 0 ? cores : std::min(cores, static_cast<int>(threads))).execute(job);
}

void run_in_parallel(std::size_t tasks, const std::function<void(std::size_t)>& task) {
  std::vector<std::exception_ptr> errors(tasks);
  // A thread that waits here must not take up an outer task, or the memory of ever more of those would be in use.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::size_t{0}, tasks, [&](std::size_t index) {
      try {
        task(index);
      } catch (...) {
        errors[index] = std::current_exception();
      }
    });
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace ptxemu::harness
