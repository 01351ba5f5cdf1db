#include "cli/terminal/signal_watch.h"

#include <fcntl.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <utility>

#include "support/temporary_paths.h"

namespace ptxemu::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A repeat within this time counts as the same signal: `timeout` signals its child and then the child's group, and a
// hang-up comes from both the kernel and the shell.
constexpr auto longest_echo = 1s;
constexpr auto shield_poll = 2ms;

// Shared with the handler, which may run on any thread.
sem_t news;
std::atomic<support::StopToken*> job_token = nullptr;
std::atomic<int> first_signal = 0;
std::atomic<Clock::time_point> first_time = Clock::time_point::max();
std::atomic<bool> insisted = false;
std::atomic<bool> nothing_to_remove = false;

[[noreturn]] void end_by(int signal) {
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  _exit(128 + signal);  // the first process of a container is immune to its own signals
}

void on_signal(int signal, siginfo_t* origin, void* /*context*/) {
  int none = 0;
  const bool is_first = first_signal.compare_exchange_strong(none, signal);
  const bool is_typed = signal == SIGINT && origin->si_code == SI_KERNEL;
  if (!is_first && !is_typed && Clock::now() - longest_echo < first_time.load()) return;
  // With nothing left to clean up, end at once: the report may be blocked on a pipe that nobody reads.
  if (nothing_to_remove) end_by(is_first ? signal : none);
  if (is_first) {
    first_time = Clock::now();
    job_token.load()->request_stop();
    sem_post(&news);
  } else {
    insisted = true;
  }
}

// After SIGPIPE there is no report, since programs conventionally end by it in silence.
void report_and_heed_signal(const std::function<void()>& report) {
  nothing_to_remove = true;
  if (first_signal != SIGPIPE) report();
  if (first_signal != 0) end_by(first_signal);
}

}  // namespace

SignalWatch::SignalWatch(support::StopToken& job, std::function<void()> report_abandoned)
    : standard_output_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
  job_token = &job;
  sem_init(&news, 0, 0);
  nothing_to_remove = false;
  watcher_ = std::thread([this, report = std::move(report_abandoned)] { watch(report); });

  const auto handle = [&](int signal, void (*handler)(int, siginfo_t*, void*)) {
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    action.sa_sigaction = handler;
    sigaction(signal, nullptr, &earlier_[signal]);
    // A signal that `nohup` or a script's `&` set to be ignored stays ignored.
    if (earlier_[signal].sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) handle(signal, on_signal);
  // With SIGXFSZ handled, the write fails as on a full disk. Ignoring the signal would be inherited by a program that
  // we start.
  handle(SIGXFSZ, [](int, siginfo_t*, void*) {});
}

SignalWatch::~SignalWatch() {
  for (const auto& [signal, action] : earlier_) sigaction(signal, &action, nullptr);
  sem_post(&news);
  watcher_.join();
  sem_destroy(&news);
  close(standard_output_);
}

void SignalWatch::conclude(const std::function<void()>& report) {
  const std::scoped_lock lock(reporting_);
  report_and_heed_signal(report);
}

void SignalWatch::watch(const std::function<void()>& report_abandoned) {
  while (sem_wait(&news) != 0) continue;
  if (first_signal == 0) return;
  while (job_token.load()->is_shielded() && !insisted) std::this_thread::sleep_for(shield_poll);
  const std::scoped_lock lock(reporting_);
  support::TemporaryPaths::remove_all();
  dup2(standard_output_, STDOUT_FILENO);
  report_and_heed_signal(report_abandoned);
}

}  // namespace ptxemu::cli
