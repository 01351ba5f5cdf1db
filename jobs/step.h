// The job `run --step`: run a workload, and follow one thread through each of its launches.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <variant>
#include <vector>

#include "isa/types.h"
#include "jobs/run.h"
#include "support/diagnostic.h"
#include "traces/step.h"
#include "workload/run_options.h"
#include "workload/workload.h"

namespace ptxemu::jobs {

struct StepOptions {
  // A linear index, or coordinates.
  using Position = std::variant<std::uint64_t, isa::Dim3>;

  Position block;
  Position thread;
  // If there are more steps than this, only the last ones are kept.
  std::uint64_t limit = 100'000;
};

struct StepResult {
  RunResult run;
  std::vector<traces::Step> steps;
  std::uint64_t omitted = 0;
};

// Throws support::Error, also if no launch has that thread.
StepResult step(const workload::Workload& workload, const StepOptions& step_options,
                const workload::RunOptions& options, support::Warnings& warnings);

nlohmann::ordered_json json_of(const StepResult& result);

}  // namespace ptxemu::jobs
