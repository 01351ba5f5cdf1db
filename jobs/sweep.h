// The job `sweep`: run a workload at several register caps, and say what each costs and gains.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "jobs/run.h"
#include "workload/ptxas.h"

namespace ptxemu::jobs {

struct SweepOptions {
  // A kernel that has a cap of its own keeps it throughout.
  workload::RunOptions run;
  // If empty, those at which a launch's occupancy changes.
  std::vector<std::uint32_t> caps;
  // Tried beside the caps that we choose, where they are below the highest of those and not too small.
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

  // In either space.
  std::uint64_t spill_load_bytes() const { return counters.local.spill_load_bytes + counters.shared.spill_load_bytes; }
  std::uint64_t spill_store_bytes() const {
    return counters.local.spill_store_bytes + counters.shared.spill_store_bytes;
  }
};

struct SweepResult {
  std::string architecture;
  // By kernel, in the order of their first launches, and then by cap.
  std::vector<SweepRow> rows;
  // It ends the sweep, and its cap has no rows.
  std::optional<workload::Failure> failure;
};

// Throws support::Error.
SweepResult sweep(const workload::Workload& workload, const SweepOptions& options, support::Warnings& warnings);

nlohmann::ordered_json json_of(const SweepResult& result);

}  // namespace ptxemu::jobs
