// The job `trace`: run allocated code, and write each access to the register file.
#pragma once

#include "harness/run.h"
#include "harness/trace_writer.h"

namespace ptxemu::harness {

struct TraceResult {
  RunResult run;
  TraceSummary trace;
};

// The workload's module, allocated unless it is already. Throws isa::Error.
Code allocated_code(const Workload& workload, const RunOptions& options, Warnings& warnings);

// Throws isa::Error if the filter names a kernel that the workload does not launch.
void require_launched(const traces::Filter& filter, const Workload& workload, const isa::Module& module);

// Allocates first, unless the module is allocated already. After a fault or an interruption of a kernel, the trace up
// to it is kept. Throws isa::Error.
TraceResult trace(const Workload& workload, const TraceOptions& trace_options, const RunOptions& options,
                  Warnings& warnings);

}  // namespace ptxemu::harness
