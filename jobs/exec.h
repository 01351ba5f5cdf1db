// The job `exec`: run a program on the replacement CUDA libraries, and gather what its processes found.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "hosting/exec_settings.h"
#include "support/diagnostic.h"
#include "workload/outcome.h"

namespace ptxemu::jobs {

struct ExecOptions {
  // The program, which is looked for on the PATH, or a .cu file to build it from; then its arguments.
  std::vector<std::string> command;
  // The paths in these may be relative.
  hosting::ExecSettings settings;
  // Keep the program's standard output in the result, instead of letting it through.
  bool keep_output = false;
  // A kernel's fault or a refused launch is no failure if the program succeeds, as a test of error handling does.
  bool allow_faults = false;
};

struct ExecResult {
  // The program's own exit code; 128 + N if signal N ended it.
  int program_exit_code = 0;
  std::optional<int> signal;
  std::string output;
  // The processes that used the GPU.
  std::vector<hosting::ProcessReport> processes;
  // The first finding, or else why the program did not succeed, or else what went wrong without its saying so.
  std::optional<workload::Failure> failure;

  // The program's exit code, except that a failure turns 0 into its status.
  int exit_code() const;
};

// Throws support::Error if the program cannot be started.
ExecResult exec(ExecOptions options, support::Warnings& warnings);

nlohmann::ordered_json json_of(const ExecResult& result);

}  // namespace ptxemu::jobs
