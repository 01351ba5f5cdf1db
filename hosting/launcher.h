// Runs a hosted program's launches, does on them the jobs that `ptxemu exec` asked for, and reports back to it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "emulator/machine/launch.h"
#include "hosting/exec_settings.h"
#include "hosting/hosted_gpu.h"
#include "hosting/kernel_versions.h"
#include "hosting/module_on_device.h"
#include "sanitizer/sanitizer.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "traces/profile/profiler.h"
#include "workload/outcome.h"

namespace ptxemu::hosting {

// The members throw support::Error.
class Launcher {
 public:
  explicit Launcher(HostedContext& context);

  HostedOutcome launch(KernelVersions& kernel, HostedLaunch request);
  void finish();
  // Null without --sanitize. The caller must tell it of changes to memory between launches.
  sanitizer::Sanitizer* sanitizer();
  sanitizer::StreamRaces& stream_races() { return stream_races_; }
  std::vector<support::Diagnostic> check_work(sanitizer::StreamWork work);
  void amend_report(const std::function<void(ProcessReport&)>& change);

 private:
  // The state of one launch in progress.
  struct Submission {
    KernelVersions& kernel;
    const HostedLaunch& request;
    emulator::Launch launch;
    emulator::LaunchOptions options;
    std::uint64_t number = 0;
    HostedOutcome outcome;

    // Prefixes the message with the launch's number and kernel.
    support::Diagnostic labelled(support::Diagnostic diagnostic) const;
  };

  emulator::LaunchResult run_plainly(Submission& submission);
  emulator::LaunchResult run_with_jobs(Submission& submission);
  void run_from_snapshot(Submission& submission);
  void record_verdict(Submission& submission, const std::optional<workload::Failure>& failure);
  emulator::LaunchResult run_watched(Submission& submission);
  void check_streams(Submission& submission);
  void add_finding(Submission& submission, support::Diagnostic finding);
  void add_fault(Submission& submission, support::Diagnostic fault);
  bool is_news(const Submission& submission, const support::Diagnostic& diagnostic);
  support::Path own_directory(const support::Path& directory);
  std::uint32_t process_number();
  // Calls `action`, and then sends the report to `ptxemu exec`, even if `action` throws.
  template <class Action>
  void reporting(Action action);

  HostedContext& context_;
  const ExecSettings& settings_;
  ProcessReport report_;
  std::optional<std::uint32_t> process_number_;
  // The kernel, kind and line of each diagnostic reported so far, so that none is repeated.
  std::set<std::tuple<std::string, support::ErrorKind, std::uint32_t>> told_;
  std::optional<traces::Profiler> profiler_;
  std::optional<sanitizer::Sanitizer> sanitizer_;
  sanitizer::StreamRaces stream_races_;
  bool sanitizer_missed_writes_ = false;
};

}  // namespace ptxemu::hosting
