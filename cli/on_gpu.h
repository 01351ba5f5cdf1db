// The flag --on-gpu of `run` and `verify`.
#pragma once

#include "cli/command.h"
#include "harness/real_gpu/comparison.h"

namespace ptxemu::cli {

Flag on_gpu_flag();
// Adds the GPU's verdict to the report of a job, unless that has failed already. Throws isa::Error.
void add_gpu_verdict(Report& report, const harness::Workload& workload, const harness::OnGpuOptions& options);

}  // namespace ptxemu::cli
