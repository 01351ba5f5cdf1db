// The job `sweep`: run a workload at several register caps, and say what each costs and gains.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "allocator/allocate.h"
#include "emulator/machine/launch.h"
#include "jobs/run.h"
#include "support/diagnostic.h"
#include "workload/outcome.h"
#include "workload/ptxas.h"
#include "workload/run_options.h"
#include "workload/workload.h"

namespace ptxemu::jobs {

struct SweepOptions {
  // A kernel that has a cap of its own keeps it throughout.
  workload::RunOptions run;
  // The caps to try. If empty, we choose those at which a launch's occupancy changes.
  std::vector<std::uint32_t> caps;
  // Extra caps, tried if they are below the highest that we choose and not too small to allocate.
  std::vector<std::uint32_t> further_caps;
  bool with_ptxas = false;
};

// A kernel's launches are summed. Its occupancy is that of the first.
struct SweepRow {
  std::uint32_t cap = 0;
  allocator::KernelReport allocation;
  std::uint32_t blocks_per_sm = 0;
  double occupancy = 0;  // resident warps, as a share of the most that an SM holds
  emulator::Counters counters;
  std::optional<workload::PtxasFigures> ptxas;

  // These sum local and shared memory.
  std::uint64_t spill_load_bytes() const { return counters.local.spill_load_bytes + counters.shared.spill_load_bytes; }
  std::uint64_t spill_store_bytes() const {
    return counters.local.spill_store_bytes + counters.shared.spill_store_bytes;
  }
};

struct SweepResult {
  std::string allocator;
  std::string architecture;
  // Sorted by kernel, in the order of first launches, and then by cap.
  std::vector<SweepRow> rows;
  // A failure ends the sweep, and its cap has no rows.
  std::optional<workload::Failure> failure;
};

// Throws support::Error.
SweepResult sweep(const workload::Workload& workload, const SweepOptions& options, support::Warnings& warnings);

nlohmann::ordered_json json_of(const SweepResult& result);

}  // namespace ptxemu::jobs
