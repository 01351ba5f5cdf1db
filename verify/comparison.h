// Running a workload on both sides of a pair of modules, under each schedule.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "support/diagnostic.h"
#include "verify/coverage.h"
#include "verify/explanation.h"
#include "verify/judge.h"
#include "verify/module_pair.h"
#include "workload/buffer_files.h"
#include "workload/device.h"
#include "workload/outcome.h"
#include "workload/register_use.h"
#include "workload/workload.h"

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
  std::optional<workload::Failure> failure;
  // Set if the sides differ.
  std::optional<Explanation> explanation;
};

struct ComparisonOptions {
  // The limit on each launch of the original.
  std::optional<std::uint64_t> max_instructions;
  bool sanitize = false;
  Nondeterminism nondeterminism = Nondeterminism::order;
  // Where the rewrite's buffers are saved.
  const workload::BufferFiles* files = nullptr;
};

// Throws support::Error.
VerifyResult compare(const workload::Workload& workload, const ModulePair& pair, const ComparisonOptions& options,
                     support::Warnings& warnings);

}  // namespace ptxemu::verify
