// The job `trace`: run allocated code, and write each access to the register file.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "isa/module.h"
#include "isa/runnable_module.h"
#include "jobs/run.h"
#include "support/diagnostic.h"
#include "traces/filter.h"
#include "traces/writing/trace_writer.h"
#include "workload/run_options.h"
#include "workload/workload.h"

namespace ptxemu::jobs {

struct TraceResult {
  RunResult run;
  traces::TraceSummary trace;
};

// The workload's module, allocated unless it is already. Throws support::Error.
isa::RunnableModule allocated_module(const workload::Workload& workload, const workload::RunOptions& options,
                                     support::Warnings& warnings);

// Throws support::Error if the filter names a kernel that the workload does not launch.
void require_launched(const traces::Filter& filter, const workload::Workload& workload, const isa::Module& module);

// Allocates first, unless the module is allocated already. After a fault or an interruption of a kernel, the trace up
// to it is kept. Throws support::Error.
TraceResult trace(const workload::Workload& workload, const traces::TraceOptions& trace_options,
                  const workload::RunOptions& options, support::Warnings& warnings);

nlohmann::ordered_json json_of(const TraceResult& result);

}  // namespace ptxemu::jobs
