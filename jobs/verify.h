// The job `verify`: run a workload on a module and on a rewrite of it, and judge whether they agree.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "support/diagnostic.h"
#include "support/files.h"
#include "verify/criteria.h"
#include "verify/verification.h"
#include "workload/run_options.h"
#include "workload/workload.h"

namespace ptxemu::jobs {

struct VerifyOptions {
  // The instruction limit is the original's; the rewrite's follows from what the original ran.
  // The buffers that are saved are the rewrite's.
  workload::RunOptions run;
  // The rewrite: a module, or a launch file that names one. If unset, it is the module with its registers allocated.
  std::optional<support::Path> against;
  // The rewrite's kernel, if its name does not tell.
  std::optional<std::string> against_kernel;
  verify::Criteria criteria;
};

// Throws support::Error.
verify::VerifyResult verify(workload::Workload workload, const VerifyOptions& options, support::Warnings& warnings);

nlohmann::ordered_json json_of(const verify::VerifyResult& result);

}  // namespace ptxemu::jobs
