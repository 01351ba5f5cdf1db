// The job `trace`: run allocated code, and write each access to the register file.
#pragma once

#include <atomic>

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

// Allocates first, unless the module is allocated already. Setting `stop` ends the run with a fault. After a fault the
// trace up to it is kept. Throws isa::Error.
TraceResult trace(const Workload& workload, const TraceOptions& trace_options, const RunOptions& options,
                  Warnings& warnings, const std::atomic<bool>* stop = nullptr);

}  // namespace ptxemu::harness
