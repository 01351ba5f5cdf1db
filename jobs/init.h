// The job `init`: write a launch file for a module, for a user to start from.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "support/diagnostic.h"
#include "support/files.h"
#include "verify/inputs/pins.h"

namespace ptxemu::jobs {

struct InitOptions {
  // By default the module's name with .json, in the current directory.
  std::optional<support::Path> output;
  bool replace = false;
  // The kernel and the launch shape that the user has chosen.
  verify::Pins pins;
};

struct InitLaunch {
  std::string kernel;
  // Why the launch does not run as written, if it does not.
  std::optional<support::Diagnostic> problem;
  // The share of the kernel's instructions that it runs.
  double coverage = 0;
};

struct InitResult {
  support::Path file;
  std::vector<InitLaunch> launches;
};

// Throws support::Error.
InitResult init(const support::Path& module, const InitOptions& options, support::Warnings& warnings);

nlohmann::ordered_json json_of(const InitResult& result);

}  // namespace ptxemu::jobs
