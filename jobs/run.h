// The job `run`: run a workload's kernels, and check what it expects.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <vector>

#include "isa/runnable_module.h"
#include "support/diagnostic.h"
#include "workload/buffer_files.h"
#include "workload/device.h"
#include "workload/outcome.h"
#include "workload/run_options.h"
#include "workload/workload.h"

namespace ptxemu::jobs {

struct RunResult {
  workload::Execution execution;
  std::size_t expectations = 0;
  std::optional<workload::Failure> failure;
};

// These throw support::Error.
RunResult run(const workload::Workload& workload, const workload::RunOptions& options, support::Warnings& warnings);
// The same for code that is ready, and launches that follow `plan`. A kernel that is interrupted counts as one that
// faulted, so that what it printed and what observers saw of it can be reported.
RunResult run(const workload::Workload& workload, const isa::RunnableModule& runnable,
              const workload::Device::Plan& plan, bool sanitize, const workload::BufferFiles& files,
              support::Warnings& warnings);

nlohmann::ordered_json json_of(const RunResult& result);

}  // namespace ptxemu::jobs
