// The job `alloc`: allocate a module's registers, and write it as PTX.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <vector>

#include "allocator/allocate.h"
#include "isa/types.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "workload/allocation.h"
#include "workload/gpu_choice.h"
#include "workload/ptxas.h"

namespace ptxemu::jobs {

struct AllocOptions {
  // If unset, no PTX is written and there is only the report.
  std::optional<support::Path> output;
  workload::GpuChoice architecture;
  // The largest block that any kernel will be launched with.
  std::optional<isa::Dim3> block;
  std::uint64_t dynamic_shared_bytes = 0;
  workload::AllocationOptions allocation;
  bool with_ptxas = false;
};

struct AllocResult {
  std::vector<allocator::KernelReport> kernels;
  workload::PtxasReport ptxas;  // empty unless it was asked for
};

// Throws support::Error.
AllocResult alloc(const support::Path& input, const AllocOptions& options, support::Warnings& warnings);

nlohmann::ordered_json json_of(const AllocResult& result);

}  // namespace ptxemu::jobs
