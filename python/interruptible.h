// Running a call of the library without the GIL, so that Ctrl-C stops it.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <chrono>
#include <future>
#include <optional>

#include "ptxemu/ptxemu.h"

namespace ptxemu::python {

// Python runs its signal handlers on the main thread, and only when asked. So that thread leaves the job to another,
// and keeps asking. A handler that raises, as Ctrl-C's does, stops the job.
template <class Job>
auto interruptible(Job job) {
  namespace nb = nanobind;
  std::optional<decltype(job())> result;
  if (gettid() != getpid()) {
    const nb::gil_scoped_release unlocked;
    return job();
  }
  const StopToken token;
  std::future<void> running = std::async(std::launch::async, [&] { token.watch([&] { result.emplace(job()); }); });
  const auto has_ended = [&] {
    const nb::gil_scoped_release unlocked;
    return running.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready;
  };
  while (!has_ended()) {
    if (PyErr_CheckSignals() == 0) continue;
    token.request_stop();
    while (!has_ended()) {
    }
    throw nb::python_error();
  }
  running.get();
  return *std::move(result);
}

}  // namespace ptxemu::python
