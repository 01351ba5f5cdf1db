// Ctrl-C, and the other signals that ask the program to end.
#pragma once

#include <csignal>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "support/stop_token.h"

namespace ptxemu::cli {

// The first signal asks the job to stop, and the job is abandoned unless it is shielded. A second abandons it anyhow.
// Either way no temporary file is left, and the process ends by that signal, so that a shell's script ends too.
// There is one at a time.
class SignalWatch {
 public:
  // `report_abandoned` is called on another thread, while the job may still be running.
  SignalWatch(support::StopToken& job, std::function<void()> report_abandoned);
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

  // For a job that has come to its end. It does not return if a signal has come.
  void conclude(const std::function<void()>& report);

 private:
  void watch(const std::function<void()>& report_abandoned);

  std::map<int, struct sigaction> earlier_;
  // A job may divert standard output, and be abandoned meanwhile.
  int standard_output_;
  // Whoever holds it after a signal ends the process, so there is only one report.
  std::mutex reporting_;
  std::thread watcher_;
};

}  // namespace ptxemu::cli
