// The job `trace`: run allocated code, and write each access to the register file.
#pragma once

#include <cstdint>

#include "harness/run.h"

namespace ptxemu::harness {

struct TraceResult {
  RunResult run;
  std::uint64_t rows = 0;
};

// The workload's module, allocated unless it is already. Throws isa::Error.
Code allocated_code(const Workload& workload, const RunOptions& options, Warnings& warnings);

// Allocates first, unless the module is allocated already. After a fault there is no file. Throws isa::Error.
TraceResult trace(const Workload& workload, const Path& output, const RunOptions& options, Warnings& warnings);

}  // namespace ptxemu::harness
