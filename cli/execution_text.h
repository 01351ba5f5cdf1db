// What ran, as tables for a terminal: one for each kernel, with its launches summed.
#pragma once

#include <string>

#include "jobs/run.h"
#include "jobs/verify.h"
#include "verify/verification.h"
#include "workload/device.h"

namespace ptxemu::cli {

// What the kernels printed, set apart from what follows.
std::string output_of(const workload::Execution& execution);
// The kernels' output, then the tables, then the verdict if all is well.
std::string describe_run(const jobs::RunResult& result);
// What the original printed, then tables with a column for each side.
std::string describe_sides(const verify::VerifiedSide& before, const verify::VerifiedSide& after);

// "; 2 expectations hold", or nothing if there are none.
std::string describe_expectations(std::size_t count);

}  // namespace ptxemu::cli
