#include "hosting/launcher.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "hosting/capture.h"
#include "hosting/verification.h"
#include "isa/allocated_form.h"
#include "traces/writing/trace_writer.h"
#include "workload/modules.h"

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
          .predicates = settings.trace_predicates};
}

}  // namespace

support::Diagnostic Launcher::Turn::labelled(support::Diagnostic diagnostic) const {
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

Launcher::Launcher(HostedContext& context) : context_(context), settings_(context.settings) {
  if (settings_.sanitize) sanitizer_.emplace();
  reporting([&] {
    std::error_code unknown;
    report_ = {.program = std::filesystem::read_symlink("/proc/self/exe", unknown), .process_id = getpid()};
  });
}

sanitizer::Sanitizer* Launcher::sanitizer() {
  if (!sanitizer_) return nullptr;
  // A launch that it did not watch may have written anywhere.
  if (std::exchange(sanitizer_missed_writes_, false)) {
    for (const memory::Allocation& allocation : context_.memory.device().global().allocations()) {
      sanitizer_->mark_written(allocation.address, allocation.size);
    }
    const memory::Allocation& heap = context_.memory.device().heap().arena();
    sanitizer_->mark_written(heap.address, heap.size);
  }
  return &*sanitizer_;
}

HostedOutcome Launcher::launch(KernelVersions& kernel, HostedLaunch request) {
  Turn turn{.kernel = kernel,
            .request = request,
            .launch = {.kernel = kernel.id(),
                       .grid = request.grid,
                       .block = request.block,
                       .dynamic_shared = request.dynamic_shared,
                       .arguments = std::move(request.arguments),
                       .cluster = request.cluster},
            .options = {.architecture = &context_.gpu.architecture,
                        .threads = settings_.threads,
                        .max_instructions = settings_.max_instructions},
            .number = report_.launches++};
  const std::string& name = kernel.function().name;
  const bool has_jobs =
      settings_.has_job() && settings_.launches.contains(turn.number) && settings_.filter.admits_kernel(name);
  emulator::LaunchResult result;
  if (has_jobs) {
    reporting([&] { result = run_with_jobs(turn); });
  } else {
    result = run_plainly(turn);
  }
  // A report costs more than a small launch, so one is sent only when there is something to say.
  if (report_.kernels.insert(name).second || result.fault) {
    reporting([&] {
      if (result.fault) add_fault(turn, *std::move(result.fault));
    });
  }
  for (const emulator::PrintedText& printed : result.output) turn.outcome.output += printed.text;
  turn.outcome.warnings = std::exchange(context_.warnings, {});
  return std::move(turn.outcome);
}

emulator::LaunchResult Launcher::run_plainly(Turn& turn) {
  sanitizer_missed_writes_ = true;
  const KernelVersion version = turn.kernel.cap() ? turn.kernel.allocated(turn.request) : turn.kernel.original();
  return version.run(turn.launch, turn.options);
}

emulator::LaunchResult Launcher::run_with_jobs(Turn& turn) {
  if (settings_.verify || settings_.capture) rehearse(turn);
  emulator::LaunchResult result = run_watched(turn);
  ++report_.selected;
  return result;
}

void Launcher::rehearse(Turn& turn) {
  MemorySnapshot snapshot(context_.memory.device());
  if (settings_.verify) {
    record_verdict(turn, verify_launch(snapshot, turn.kernel, turn.request, turn.launch, turn.options));
  }
  if (settings_.capture) {
    support::Warnings warnings;
    capture_launch(snapshot, turn.kernel, turn.launch, turn.options, own_directory(*settings_.capture), turn.number,
                   warnings);
    for (support::Diagnostic& warning : warnings) {
      if (is_news(turn, warning)) context_.warnings.push_back(turn.labelled(std::move(warning)));
    }
  }
}

void Launcher::record_verdict(Turn& turn, const std::optional<workload::Failure>& failure) {
  if (!failure) {
    ++report_.agreed;
  } else if (failure->status == workload::Status::mismatch) {
    if (!is_news(turn, failure->diagnostic)) return;
    add_finding(turn, failure->diagnostic);
    report_.findings.back().kind = support::ErrorKind::mismatch;
  } else {
    ++report_.unjudged;
    // The real launch will tell of the original's fault.
    if (failure->status == workload::Status::inconclusive && is_news(turn, failure->diagnostic)) {
      context_.warnings.push_back(turn.labelled(failure->diagnostic));
    }
  }
}

emulator::LaunchResult Launcher::run_watched(Turn& turn) {
  // After --verify the program goes on with the original's results, which are right whatever was found.
  const bool needs_registers = settings_.trace || settings_.profile || (turn.kernel.cap() && !settings_.verify);
  const bool has_registers = needs_registers && !turn.kernel.cap() &&
                             isa::allocated_registers(turn.kernel.original().code.module, turn.kernel.id());
  const KernelVersion version =
      needs_registers && !has_registers ? turn.kernel.allocated(turn.request) : turn.kernel.original();

  std::optional<traces::TraceWriter> trace;
  if (settings_.trace) {
    trace.emplace(trace_options(settings_, own_directory(*settings_.trace), turn.number),
                  std::span<const support::Path>{});
    turn.options.observers = trace->begin_launch(version.code.module, turn.kernel.id(), context_.gpu);
  }
  if (settings_.profile) {
    process_number();
    if (!profiler_) profiler_.emplace(settings_.filter);
    turn.options.observers.push_back(&profiler_->watch(version.code, turn.kernel.id(), context_.gpu));
  }
  if (sanitizer_) turn.options.observers.push_back(sanitizer());

  emulator::LaunchResult result = version.run(turn.launch, turn.options);
  if (trace) trace->finish(result.fault);
  for (const sanitizer::Finding& finding :
       sanitizer_ ? sanitizer_->take_findings() : std::vector<sanitizer::Finding>{}) {
    add_finding(turn, isa::in_users_terms(version.code, finding.diagnostic));
  }
  return result;
}

void Launcher::add_finding(Turn& turn, support::Diagnostic finding) {
  report_.findings.push_back(turn.labelled(std::move(finding)));
  turn.outcome.findings.push_back(report_.findings.back());
}

void Launcher::add_fault(Turn& turn, support::Diagnostic fault) {
  turn.outcome.fault = turn.labelled(std::move(fault));
  if (!report_.fault) report_.fault = turn.outcome.fault;
  // Many programs never look at the error that they get.
  const support::ErrorKind kind = turn.outcome.fault->kind;
  if (settings_.sanitize && (kind == support::ErrorKind::out_of_bounds || kind == support::ErrorKind::misaligned)) {
    report_.findings.push_back(*turn.outcome.fault);
  }
}

bool Launcher::is_news(const Turn& turn, const support::Diagnostic& diagnostic) {
  return told_.emplace(turn.kernel.function().name, diagnostic.kind, diagnostic.where.line).second;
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
  // A forked child has a copy of all this, and nothing of its own to say.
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
