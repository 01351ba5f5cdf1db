// --on-gpu: runs a workload on a real GPU too, and compares that with the emulator's result.
#pragma once

#include <optional>
#include <string>

#include "support/files.h"
#include "verify/criteria.h"
#include "workload/outcome.h"
#include "workload/run_options.h"
#include "workload/workload.h"

namespace ptxemu::verify {

struct OnGpuOptions {
  // With a cap, the GPU runs the allocated module.
  workload::RunOptions run;
  // A rewrite for the GPU to run instead, and its kernel, as `verify` takes them.
  std::optional<support::Path> against;
  std::optional<std::string> against_kernel;
  // Whether the GPU runs the workload's own module as well as the allocated or rewritten one.
  bool with_original = false;
  // A buffer that has none here has the tolerance of its expectation, or else must agree bit for bit.
  Tolerances tolerances;
};

struct GpuComparison {
  std::string gpu;  // its name
  std::optional<workload::Failure> failure;
};

// Compares buffers, .global variables and printed lines with the emulator's run of the workload's own module, which
// must not fault. Throws support::Error.
GpuComparison compare_with_gpu(const workload::Workload& workload, const OnGpuOptions& options);

}  // namespace ptxemu::verify
