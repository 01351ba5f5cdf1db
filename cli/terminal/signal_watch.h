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
// Either way no temporary file is left, and the process ends by that signal, so that a shell's script ends too. Only
// one SignalWatch may exist at a time.
class SignalWatch {
 public:
  // `report_abandoned` is called on another thread, while the job may still be running.
  SignalWatch(support::StopToken& job, std::function<void()> report_abandoned);
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

  // Reports on a job that has finished. Does not return if a signal has arrived.
  void conclude(const std::function<void()>& report);

 private:
  void watch(const std::function<void()>& report_abandoned);

  std::map<int, struct sigaction> earlier_;
  // A copy of the descriptor, since a job may be abandoned while it has standard output redirected.
  int standard_output_;
  // After a signal, the thread that holds this mutex ends the process, so there is only one report.
  std::mutex reporting_;
  std::thread watcher_;
};

}  // namespace ptxemu::cli
