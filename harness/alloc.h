// The job `alloc`: allocate a module's registers, and write it as PTX.
#pragma once

#include <optional>
#include <vector>

#include "harness/execution/allocation.h"
#include "harness/execution/ptxas.h"
#include "harness/files.h"
#include "harness/input/gpu_choice.h"
#include "harness/outcome.h"

namespace ptxemu::harness {

struct AllocOptions {
  // Without one, there is only the report.
  std::optional<Path> output;
  GpuChoice architecture;
  // The largest block that any kernel will be launched with.
  std::optional<isa::Dim3> block;
  std::uint64_t dynamic_shared_bytes = 0;
  AllocationOptions allocation;
  bool with_ptxas = false;
};

struct AllocResult {
  std::vector<allocator::KernelReport> kernels;
  PtxasReport ptxas;  // empty unless it was asked for
};

// Throws isa::Error.
AllocResult alloc(const Path& input, const AllocOptions& options, Warnings& warnings);

}  // namespace ptxemu::harness
