// The job `verify`: run a workload on a module and on a rewrite of it, and judge whether they agree.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/info.h"
#include "harness/run.h"
#include "harness/verify/coverage.h"
#include "harness/verify/explanation.h"

namespace ptxemu::harness {

struct VerifyOptions {
  // The instruction limit is the original's; the rewrite's follows from what the original ran.
  // The buffers that are saved are the rewrite's.
  RunOptions run;
  // The rewrite. Without one, it is the module with its registers allocated.
  std::optional<Path> against;
  std::optional<memory::Tolerance> tolerance;
};

struct VerifiedSide {
  Execution execution;
  // For each kernel that ran.
  std::map<std::string, RegisterUse> registers;
  // Of the kernels that ran, and all that they can call.
  CoverageReport coverage;
};

struct VerifyResult {
  VerifiedSide before;
  VerifiedSide after;  // empty if the original faulted
  // How many were compared.
  std::size_t buffers = 0;
  std::size_t variables = 0;
  std::size_t expectations = 0;
  std::optional<Failure> failure;
  // If the sides differ.
  std::optional<Explanation> explanation;
};

// Throws isa::Error.
VerifyResult verify(Workload workload, const VerifyOptions& options, Warnings& warnings);

}  // namespace ptxemu::harness
