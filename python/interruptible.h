// Running a call of the library without the GIL, so that Ctrl-C stops it.
#pragma once

#include <functional>
#include <optional>

namespace ptxemu::python {

// A signal whose Python handler raises, as Ctrl-C's does, stops the job, and then this throws that exception.
void run_interruptibly(const std::function<void()>& job);

template <class Job>
auto interruptible(Job job) {
  std::optional<decltype(job())> result;
  run_interruptibly([&] { result.emplace(job()); });
  return *std::move(result);
}

}  // namespace ptxemu::python
