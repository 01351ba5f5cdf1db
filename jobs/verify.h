// The job `verify`: run a workload on a module and on a rewrite of it, and judge whether they agree.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "memory/comparison.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "verify/comparison.h"
#include "workload/run_options.h"
#include "workload/workload.h"

namespace ptxemu::jobs {

struct VerifyOptions {
  // The instruction limit is the original's; the rewrite's follows from what the original ran.
  // The buffers that are saved are the rewrite's.
  workload::RunOptions run;
  // The rewrite. If unset, it is the module with its registers allocated.
  std::optional<support::Path> against;
  std::optional<memory::Tolerance> tolerance;
};

// Throws support::Error.
verify::VerifyResult verify(workload::Workload workload, const VerifyOptions& options, support::Warnings& warnings);

nlohmann::ordered_json json_of(const verify::VerifyResult& result);

}  // namespace ptxemu::jobs
