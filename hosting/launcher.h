// Runs a hosted program's launches, does on them the jobs that `ptxemu exec` asked for, and reports back to it.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "hosting/kernel_versions.h"
#include "sanitizer/sanitizer.h"
#include "traces/profile/profiler.h"
#include "workload/outcome.h"

namespace ptxemu::hosting {

// The members throw support::Error.
class Launcher {
 public:
  explicit Launcher(HostedContext& context);

  HostedOutcome launch(KernelVersions& kernel, HostedLaunch request);
  void finish();
  // Null without --sanitize. It is to be told of what happens to memory between launches.
  sanitizer::Sanitizer* sanitizer();

 private:
  // One launch on its way.
  struct Submission {
    KernelVersions& kernel;
    const HostedLaunch& request;
    emulator::Launch launch;
    emulator::LaunchOptions options;
    std::uint64_t number = 0;
    HostedOutcome outcome;

    // Says in the message which launch it is about.
    support::Diagnostic labelled(support::Diagnostic diagnostic) const;
  };

  emulator::LaunchResult run_plainly(Submission& submission);
  emulator::LaunchResult run_with_jobs(Submission& submission);
  void run_from_snapshot(Submission& submission);
  void record_verdict(Submission& submission, const std::optional<workload::Failure>& failure);
  emulator::LaunchResult run_watched(Submission& submission);
  void add_finding(Submission& submission, support::Diagnostic finding);
  void add_fault(Submission& submission, support::Diagnostic fault);
  bool is_news(const Submission& submission, const support::Diagnostic& diagnostic);
  support::Path own_directory(const support::Path& directory);
  std::uint32_t process_number();
  // Calls `action`, and tells `ptxemu exec` how things stand even if it throws.
  template <class Action>
  void reporting(Action action);

  HostedContext& context_;
  const ExecSettings& settings_;
  ProcessReport report_;
  std::optional<std::uint32_t> process_number_;
  // The kernel, kind and line of all that the user has been told.
  std::set<std::tuple<std::string, support::ErrorKind, std::uint32_t>> told_;
  std::optional<traces::Profiler> profiler_;
  std::optional<sanitizer::Sanitizer> sanitizer_;
  bool sanitizer_missed_writes_ = false;
};

}  // namespace ptxemu::hosting
