// The flag --on-gpu of `run` and `verify`.
#pragma once

#include "cli/command.h"
#include "cli/report.h"
#include "verify/hardware/comparison.h"
#include "workload/workload.h"

namespace ptxemu::cli {

Flag on_gpu_flag();
// Adds the GPU's verdict to the report of a job, unless that has failed already. Throws support::Error.
void add_gpu_verdict(Report& report, const workload::Workload& workload, const verify::OnGpuOptions& options);

}  // namespace ptxemu::cli
