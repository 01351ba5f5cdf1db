// Runs a hosted program's launches, does on them the jobs that `ptxemu exec` asked for, and reports back to it.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "emulator/sanitizer/sanitizer.h"
#include "harness/hosting/kernel_versions.h"
#include "harness/outcome.h"
#include "harness/profiling/profiler.h"

namespace ptxemu::harness {

// The members throw isa::Error.
class Launcher {
 public:
  explicit Launcher(HostedContext& context);

  HostedOutcome launch(KernelVersions& kernel, HostedLaunch request);
  void finish();
  // Null without --sanitize. It is to be told of what happens to memory between launches.
  emulator::Sanitizer* sanitizer();

 private:
  // One launch on its way.
  struct Turn {
    KernelVersions& kernel;
    const HostedLaunch& request;
    emulator::Launch launch;
    emulator::LaunchOptions options;
    std::uint64_t number = 0;
    HostedOutcome outcome;

    // Says in the message which launch it is about.
    isa::Diagnostic labelled(isa::Diagnostic diagnostic) const;
  };

  emulator::LaunchResult run_plainly(Turn& turn);
  emulator::LaunchResult run_with_jobs(Turn& turn);
  void rehearse(Turn& turn);
  void record_verdict(Turn& turn, const std::optional<Failure>& failure);
  emulator::LaunchResult run_watched(Turn& turn);
  void add_finding(Turn& turn, isa::Diagnostic finding);
  void add_fault(Turn& turn, isa::Diagnostic fault);
  bool is_news(const Turn& turn, const isa::Diagnostic& diagnostic);
  Path own_directory(const Path& directory);
  std::uint32_t process_number();
  // Calls `action`, and tells `ptxemu exec` how things stand even if it throws.
  template <class Action>
  void reporting(Action action);

  HostedContext& context_;
  const ExecSettings& settings_;
  ProcessReport report_;
  std::optional<std::uint32_t> process_number_;
  // The kernel, kind and line of all that the user has been told.
  std::set<std::tuple<std::string, isa::ErrorKind, std::uint32_t>> told_;
  std::optional<Profiler> profiler_;
  std::optional<emulator::Sanitizer> sanitizer_;
  bool sanitizer_missed_writes_ = false;
};

}  // namespace ptxemu::harness
