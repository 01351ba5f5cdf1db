// Allocating a module on a user's terms, and reading the result back as anyone else would.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "allocator/allocate.h"
#include "isa/architecture.h"
#include "workload/device.h"
#include "workload/outcome.h"
#include "workload/workload.h"

namespace ptxemu::workload {

// A kernel with no cap gets the most that the architecture and its block size allow.
struct AllocationOptions {
  allocator::Algorithm algorithm = allocator::Options{}.algorithm;
  allocator::SpillSpace spill_to = allocator::SpillSpace::local;
  std::optional<std::uint32_t> cap;
  // In place of `cap`, by mangled or plain name.
  std::vector<std::pair<std::string, std::uint32_t>> kernel_caps;

  bool has_cap() const { return cap || !kernel_caps.empty(); }
};

// The most that a kernel will be launched with.
struct BlockSize {
  std::uint64_t threads = 0;  // 0 if it is not known
  std::uint64_t dynamic_shared_bytes = 0;
};

using BlockSizes = std::map<isa::FunctionId, BlockSize>;

struct AllocatedCode {
  // Parsed from the printed text, which is its source, so that what runs is what `alloc` writes.
  isa::RunnableModule code;
  std::vector<allocator::KernelReport> kernels;
};

// These throw support::Error.
BlockSizes block_sizes_in(const Workload& workload, const isa::Module& module);
AllocatedCode allocate(const isa::Module& module, const AllocationOptions& options,
                       const isa::Architecture& architecture, const BlockSizes& blocks, support::Warnings& warnings);

}  // namespace ptxemu::workload
