// Comparing the sides of a pair of modules on one set of launches and data, by every check that applies to them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "emulator/machine/observer.h"
#include "support/diagnostic.h"
#include "verify/coverage.h"
#include "verify/device_runner.h"
#include "verify/module_pair.h"
#include "verify/noise.h"
#include "verify/own_launches.h"
#include "verify/verdict.h"
#include "workload/buffer_files.h"
#include "workload/device.h"

namespace ptxemu::verify {

struct ComparisonOptions {
  // The limit on each launch of the original.
  std::optional<std::uint64_t> max_instructions;
  // Any finding is a fault, in the original too.
  bool sanitize = false;
  Nondeterminism nondeterminism = Nondeterminism::order;
  // Compare only the results under the conditions of `run`.
  bool results_only = false;
  Tolerances::Slack slack;
  // What the sanitizer finds in the original without this variation of its data.
  std::span<const sanitizer::Finding> known_findings;
  bool explains = true;  // as in JudgeOptions
  // Where the rewrite's buffers are saved.
  const workload::BufferFiles* files = nullptr;
  ExtraMemory extra_memory;
  // These see each side's first run.
  std::vector<emulator::Observer*> observers_before;
  std::vector<emulator::Observer*> observers_after;
};

struct Comparison {
  struct Side {
    workload::Execution execution;
    Coverage coverage;
  };

  Side before;
  Side after;  // empty if the original faulted
  std::size_t arrays = 0;
  // Whether the original changed an array, or printed.
  bool has_effect = false;
  // How the original's products had to be fused for the sides to agree.
  Fusion fusion = Fusion::none;
  // Its status is `fault` if the original faulted.
  Verdict verdict;
};

// Throws support::Error.
Comparison compare(const WorkloadPair& workloads, const ModulePair& pair, const ComparisonOptions& options,
                   support::Warnings& warnings);

}  // namespace ptxemu::verify
