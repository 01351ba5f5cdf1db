// The job `init`: write a launch file for a module, for a user to start from.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/files.h"
#include "harness/outcome.h"
#include "harness/verify/trials/pins.h"

namespace ptxemu::harness {

struct InitOptions {
  // By default the module's name with .json, in the current directory.
  std::optional<Path> output;
  bool replace = false;
  // Of the kernel and the shape of its launch.
  Pins pins;
};

struct DraftedLaunch {
  std::string kernel;
  // Why it does not run as it is.
  std::optional<isa::Diagnostic> problem;
  // The share of the kernel's instructions that it runs.
  double coverage = 0;
};

struct InitResult {
  Path file;
  std::vector<DraftedLaunch> launches;
};

// Throws isa::Error.
InitResult init(const Path& module, const InitOptions& options, Warnings& warnings);

}  // namespace ptxemu::harness
