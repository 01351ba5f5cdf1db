// The verdict on a user's own launches: their comparison, variations of what they leave to luck, and whether all that
// is evidence enough.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sanitizer/core/finding.h"
#include "support/diagnostic.h"
#include "verify/comparison.h"
#include "verify/coverage.h"
#include "verify/explanation.h"
#include "verify/module_pair.h"
#include "verify/own_launches.h"
#include "workload/device.h"
#include "workload/outcome.h"
#include "workload/register_use.h"

namespace ptxemu::verify {

struct VerifiedSide {
  workload::Execution execution;
  // For each kernel that ran.
  std::map<std::string, workload::RegisterUse> registers;
  // Covers the kernels that ran, and all that they can call.
  CoverageReport coverage;
};

struct VerifyResult {
  VerifiedSide before;
  VerifiedSide after;  // empty if the original faulted
  // How many of each were compared.
  std::size_t buffers = 0;
  std::size_t variables = 0;
  std::size_t expectations = 0;
  // These three are as in ExplainedFailure.
  std::optional<workload::Failure> failure;
  std::optional<Explanation> explanation;
  std::vector<sanitizer::Finding> findings;
};

// Throws support::Error.
VerifyResult verify_launches(const WorkloadPair& workloads, const ModulePair& pair, ComparisonOptions options,
                             support::Warnings& warnings);

}  // namespace ptxemu::verify
