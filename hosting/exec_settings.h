// What passes between `ptxemu exec` and the processes under it: its settings one way, and their reports the other.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "support/diagnostic.h"
#include "support/files.h"
#include "traces/filter.h"
#include "workload/allocation.h"
#include "workload/gpu_choice.h"

namespace ptxemu::hosting {

// Paths are absolute, since a process may change its directory.
struct ExecSettings {
  workload::GpuChoice gpu;
  // Host threads; 0 for all cores.
  std::uint32_t threads = 0;
  std::optional<std::uint64_t> max_instructions;
  workload::AllocationOptions allocation;

  // The jobs, and the launches that they are done on. Each process numbers its own from 0.
  bool verify = false;
  bool sanitize = false;
  std::optional<support::Path> trace;  // a directory
  std::optional<support::Path> profile;
  std::optional<support::Path> capture;  // a directory
  traces::Selection launches;
  traces::Filter filter;

  std::string trace_format = "csv";
  bool trace_values = false;
  bool trace_predicates = false;
  bool trace_uniform = false;
  bool trace_memory = false;

  // The directory where each process leaves its report.
  std::optional<support::Path> reports;

  bool has_job() const { return verify || sanitize || trace || profile || capture; }
  // Whether all PTX is compiled as it is loaded. --verify needs the PTX itself, so it compiles a second version.
  bool runs_what_ptxas_compiles() const { return allocation.by_ptxas && !verify; }
};

struct ProcessReport {
  support::Path program;
  std::int64_t process_id = 0;
  std::uint64_t launches = 0;
  std::set<std::string> kernels;

  // Counts of the launches that the jobs were done on.
  std::uint64_t selected = 0;
  std::uint64_t agreed = 0;    // --verify found the sides the same
  std::uint64_t unjudged = 0;  // it could not tell
  // Each finding appears once, however many launches had it.
  std::vector<support::Diagnostic> findings;
  // The first fault that ended a kernel.
  std::optional<support::Diagnostic> fault;
  // How many threads have had a launch refused, and have not asked for the error since.
  std::int64_t unfetched_refusals = 0;
  // The files whose own CUDA runtimes tried to start.
  std::set<support::Path> foreign_runtimes;
  // Why an output is missing.
  std::optional<support::Diagnostic> error;
  std::set<support::Path> outputs;
  bool has_finished = false;
};

// All of these throw support::Error.

// "NAME=value", for the environment of a process.
std::string environment_entry(const ExecSettings& settings);
// Returns the defaults if the environment has no settings.
ExecSettings settings_from_environment();

// Replaces the process's earlier report.
void write_report(const support::Path& directory, const ProcessReport& report);
// The reports are sorted by process ID.
std::vector<ProcessReport> read_reports(const support::Path& directory);

}  // namespace ptxemu::hosting
