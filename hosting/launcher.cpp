#include "hosting/launcher.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "emulator/machine/launch.h"
#include "hosting/capture.h"
#include "hosting/exec_settings.h"
#include "hosting/hosted_gpu.h"
#include "hosting/memory_snapshot.h"
#include "hosting/module_on_device.h"
#include "hosting/verification.h"
#include "isa/allocated_form.h"
#include "isa/mangled_names.h"
#include "isa/runnable_module.h"
#include "memory/address_space.h"
#include "sanitizer/core/finding.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "traces/profile/profile.h"
#include "traces/writing/trace_writer.h"

namespace ptxemu::hosting {
namespace {

traces::TraceOptions trace_options(const ExecSettings& settings, const support::Path& directory, std::uint64_t launch) {
  const auto file = [&](std::string_view stem) {
    return directory / fmt::format("{}-{}.{}", stem, launch, settings.trace_format);
  };
  return {.output = file("registers"),
          .memory_output = settings.trace_memory ? std::optional(file("memory")) : std::nullopt,
          .filter = settings.filter,
          .values = settings.trace_values,
          .predicates = settings.trace_predicates,
          .uniform = settings.trace_uniform};
}

}  // namespace

support::Diagnostic Launcher::Submission::labelled(support::Diagnostic diagnostic) const {
  diagnostic.message =
      fmt::format("launch {} ({}): {}", number, isa::plain_name(kernel.function().name), diagnostic.message);
  return diagnostic;
}

template <class Action>
void Launcher::reporting(Action action) {
  const auto send = [&] {
    // A process may outlive the `ptxemu exec` that started it.
    if (settings_.reports && std::filesystem::exists(*settings_.reports)) write_report(*settings_.reports, report_);
  };
  try {
    action();
  } catch (const support::Error& error) {
    if (error.diagnostic().kind == support::ErrorKind::io && !report_.error) report_.error = error.diagnostic();
    send();
    throw;
  }
  send();
}

Launcher::Launcher(HostedContext& context)
    : context_(context), settings_(context.settings), stream_races_(context.memory.device()) {
  if (settings_.sanitize) sanitizer_.emplace(sanitizer::Checks{.memory_use = true});
  reporting([&] {
    std::error_code unknown;
    report_ = {.program = std::filesystem::read_symlink("/proc/self/exe", unknown), .process_id = getpid()};
  });
}

sanitizer::Sanitizer* Launcher::sanitizer() {
  if (!sanitizer_) return nullptr;
  // A launch that the sanitizer did not watch may have written anywhere.
  if (std::exchange(sanitizer_missed_writes_, false)) {
    for (const memory::Allocation& allocation : context_.memory.device().global().allocations()) {
      sanitizer_->mark_written(allocation.address, allocation.size);
    }
    const memory::Allocation& heap = context_.memory.device().heap().arena();
    sanitizer_->mark_written(heap.address, heap.size);
  }
  return &*sanitizer_;
}

void Launcher::amend_report(const std::function<void(ProcessReport&)>& change) {
  reporting([&] { change(report_); });
}

std::vector<support::Diagnostic> Launcher::check_work(sanitizer::StreamWork work) {
  std::vector<support::Diagnostic> races = stream_races_.add(std::move(work));
  if (!races.empty()) reporting([&] { report_.findings.insert(report_.findings.end(), races.begin(), races.end()); });
  return races;
}

void Launcher::check_streams(Submission& submission) {
  const std::optional<sanitizer::WorkStamp>& stamp = submission.request.stamp;
  if (!stamp) return;
  std::ranges::move(check_work({.stamp = *stamp,
                                .name = isa::plain_name(submission.kernel.function().name),
                                .launch = submission.number,
                                .use = sanitizer_->memory_use(),
                                .polls = submission.kernel.polls()}),
                    std::back_inserter(submission.outcome.findings));
}

HostedOutcome Launcher::launch(KernelVersions& kernel, HostedLaunch request) {
  Submission submission{
      .kernel = kernel,
      .request = request,
      .launch = {.kernel = kernel.id(),
                 .grid = request.grid,
                 .block = request.block,
                 .dynamic_shared = request.dynamic_shared,
                 .arguments = std::move(request.arguments),
                 .cluster = request.cluster,
                 .cooperative = request.cooperative,
                 .overlaps_previous = request.overlaps_previous && context_.gpu.architecture.sm >= 90},
      .options = {.architecture = &context_.gpu.architecture,
                  .threads = settings_.threads,
                  .max_instructions = settings_.max_instructions},
      .number = report_.launches++};
  const std::string& name = kernel.function().name;
  const bool has_jobs =
      settings_.has_job() && settings_.launches.contains(submission.number) && settings_.filter.admits_kernel(name);
  emulator::LaunchResult result;
  if (has_jobs) {
    reporting([&] { result = run_with_jobs(submission); });
  } else {
    result = run_plainly(submission);
  }
  // A report costs more than a small launch, so one is sent only when there is something to say.
  if (report_.kernels.insert(name).second || result.fault) {
    reporting([&] {
      if (result.fault) add_fault(submission, *std::move(result.fault));
    });
  }
  for (const emulator::PrintedText& printed : result.output) submission.outcome.output += printed.text;
  submission.outcome.warnings = std::exchange(context_.warnings, {});
  return std::move(submission.outcome);
}

emulator::LaunchResult Launcher::run_plainly(Submission& submission) {
  sanitizer_missed_writes_ = true;
  const bool allocates = submission.kernel.cap() && !settings_.allocation.by_ptxas;
  const KernelVersion version =
      allocates ? submission.kernel.allocated(submission.request) : submission.kernel.original();
  return version.run(submission.launch, submission.options);
}

emulator::LaunchResult Launcher::run_with_jobs(Submission& submission) {
  if (settings_.verify || settings_.capture) run_from_snapshot(submission);
  emulator::LaunchResult result = run_watched(submission);
  ++report_.selected;
  return result;
}

void Launcher::run_from_snapshot(Submission& submission) {
  MemorySnapshot snapshot(context_.memory.device());
  support::Warnings warnings;
  if (settings_.verify) {
    record_verdict(
        submission,
        verify_launch(snapshot, {submission.kernel, submission.request, submission.launch, submission.number},
                      submission.options, warnings));
  }
  if (settings_.capture) {
    capture_launch(snapshot, submission.kernel, submission.launch, submission.options,
                   own_directory(*settings_.capture), submission.number, warnings);
  }
  for (support::Diagnostic& warning : warnings) {
    if (is_news(submission, warning)) context_.warnings.push_back(submission.labelled(std::move(warning)));
  }
}

void Launcher::record_verdict(Submission& submission, const std::optional<workload::Failure>& failure) {
  if (!failure) {
    ++report_.agreed;
  } else if (failure->status == workload::Status::mismatch) {
    if (!is_news(submission, failure->diagnostic)) return;
    add_finding(submission, failure->diagnostic);
    report_.findings.back().kind = support::ErrorKind::mismatch;
  } else {
    ++report_.unjudged;
    // A fault in the original is reported by the real launch that follows.
    if (failure->status == workload::Status::inconclusive && is_news(submission, failure->diagnostic)) {
      context_.warnings.push_back(submission.labelled(failure->diagnostic));
    }
  }
}

emulator::LaunchResult Launcher::run_watched(Submission& submission) {
  // After --verify the program goes on with the original's results, which are right whatever was found.
  const bool needs_registers = settings_.trace || settings_.profile || (submission.kernel.cap() && !settings_.verify);
  const bool has_registers =
      needs_registers && !submission.kernel.cap() && !settings_.allocation.by_ptxas &&
      isa::allocated_registers(submission.kernel.original().runnable.module, submission.kernel.id());
  const KernelVersion version = needs_registers && !has_registers ? submission.kernel.allocated(submission.request)
                                                                  : submission.kernel.original();

  std::optional<traces::TraceWriter> trace;
  if (settings_.trace) {
    trace.emplace(trace_options(settings_, own_directory(*settings_.trace), submission.number),
                  std::span<const support::Path>{});
    submission.options.observers = trace->begin_launch(version.runnable.module, version.kernel, context_.gpu);
  }
  if (settings_.profile) {
    process_number();
    if (!profiler_) profiler_.emplace(settings_.filter);
    submission.options.observers.push_back(&profiler_->watch(version.runnable, version.kernel, context_.gpu));
  }
  if (sanitizer_) submission.options.observers.push_back(sanitizer());

  emulator::LaunchResult result = version.run(submission.launch, submission.options);
  if (trace) trace->finish(result.fault);
  for (const sanitizer::Finding& finding :
       sanitizer_ ? sanitizer_->take_findings() : std::vector<sanitizer::Finding>{}) {
    add_finding(submission, isa::in_users_terms(version.runnable, finding.diagnostic));
  }
  if (sanitizer_) check_streams(submission);
  return result;
}

void Launcher::add_finding(Submission& submission, support::Diagnostic finding) {
  report_.findings.push_back(submission.labelled(std::move(finding)));
  submission.outcome.findings.push_back(report_.findings.back());
}

void Launcher::add_fault(Submission& submission, support::Diagnostic fault) {
  submission.outcome.fault = submission.labelled(std::move(fault));
  if (!report_.fault) report_.fault = submission.outcome.fault;
  // A bad access is a finding of --sanitize too, which --allow-faults does not excuse.
  const support::ErrorKind kind = submission.outcome.fault->kind;
  if (settings_.sanitize && (kind == support::ErrorKind::out_of_bounds || kind == support::ErrorKind::misaligned)) {
    report_.findings.push_back(*submission.outcome.fault);
  }
}

bool Launcher::is_news(const Submission& submission, const support::Diagnostic& diagnostic) {
  return told_.emplace(submission.kernel.function().name, diagnostic.kind, diagnostic.where.line).second;
}

// Processes are numbered from 0, in the order in which they first have something to write.
std::uint32_t Launcher::process_number() {
  if (!process_number_) {
    std::uint32_t number = 0;
    const auto is_taken = [&] {
      std::error_code nobody_listens;
      const support::Path claim = *settings_.reports / std::to_string(number);
      return !std::filesystem::create_directory(claim, nobody_listens) && !nobody_listens;
    };
    while (settings_.reports && is_taken()) ++number;
    process_number_ = number;
  }
  return *process_number_;
}

support::Path Launcher::own_directory(const support::Path& directory) {
  support::Path own = process_number() == 0 ? directory : directory / fmt::format("process-{}", process_number());
  if (report_.outputs.insert(own).second) support::make_directory(own);
  return own;
}

void Launcher::finish() {
  // A forked child inherits this state, but has nothing of its own to report.
  if (getpid() != report_.process_id) return;
  report_.has_finished = true;
  reporting([&] {
    if (!profiler_) return;
    support::Path file = *settings_.profile;
    if (process_number() > 0) {
      file.replace_extension(fmt::format("process-{}{}", process_number(), file.extension().string()));
    }
    traces::Profile profile = profiler_->finish();
    if (report_.fault) profile.fault = report_.fault->message;
    traces::write_profile(profile, file, {});
    report_.outputs.insert(file);
  });
}

}  // namespace ptxemu::hosting
