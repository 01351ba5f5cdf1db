// The job `profile`: run allocated code, and measure how it uses the register file.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "jobs/run.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "traces/filter.h"
#include "traces/profile/profile.h"
#include "workload/run_options.h"
#include "workload/workload.h"

namespace ptxemu::jobs {

struct ProfileOptions {
  workload::RunOptions run;
  traces::Filter filter;  // its line filter is ignored
  // For a page, also run at other caps, if all went well and we allocated the code.
  bool with_sweep = true;
  std::vector<support::Path> outputs;
};

struct ProfileResult {
  RunResult run;
  traces::Profile profile;
};

// Allocates first, unless the module is allocated already. After a fault, the profile is of what ran before it.
// After an interruption there is none. Throws support::Error.
ProfileResult profile(const workload::Workload& workload, const ProfileOptions& options, support::Warnings& warnings);

nlohmann::ordered_json json_of(const ProfileResult& result);

}  // namespace ptxemu::jobs
