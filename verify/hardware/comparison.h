// --on-gpu: runs a workload on a real GPU too, and compares that with the emulator's result.
#pragma once

#include <optional>
#include <string>

#include "memory/comparison.h"
#include "workload/run_options.h"

namespace ptxemu::verify {

struct OnGpuOptions {
  // With a cap, the GPU runs the allocated module.
  workload::RunOptions run;
  // Or else this one.
  std::optional<support::Path> against;
  // Whether it runs the workload's own module as well as one of those.
  bool with_original = false;
  // Without one, a buffer has that of its expectation, or else must agree bit for bit.
  std::optional<memory::Tolerance> tolerance;
};

struct GpuComparison {
  std::string gpu;  // its name
  std::optional<workload::Failure> failure;
};

// Buffers, .global variables and the lines that kernels print are held to what the emulator makes of the workload's own
// module, which must run without a fault. Throws support::Error.
GpuComparison compare_with_gpu(const workload::Workload& workload, const OnGpuOptions& options);

}  // namespace ptxemu::verify
