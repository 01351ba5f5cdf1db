// Allocating a module with the user's options, and parsing the printed result back.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "allocator/allocate.h"
#include "isa/architecture.h"
#include "isa/instruction.h"
#include "isa/module.h"
#include "isa/runnable_module.h"
#include "support/diagnostic.h"
#include "workload/workload.h"

namespace ptxemu::workload {

// A kernel with no cap gets the most that the architecture and its block size allow.
struct AllocationOptions {
  allocator::Algorithm algorithm = allocator::Options{}.algorithm;
  // Whether ptxas allocates instead.
  bool by_ptxas = false;
  allocator::SpillSpace spill_to = allocator::SpillSpace::local;
  std::optional<std::uint32_t> cap;
  // Caps that override `cap` for kernels given by mangled or plain name.
  std::vector<std::pair<std::string, std::uint32_t>> kernel_caps;

  bool has_cap() const { return cap || !kernel_caps.empty(); }
  // Whether a job that could run the module as it is should allocate it.
  bool is_asked_for() const { return has_cap() || by_ptxas; }
};

// The largest block that a kernel will be launched with.
struct BlockSize {
  std::uint64_t threads = 0;  // 0 if it is not known
  std::uint64_t dynamic_shared_bytes = 0;
};

using BlockSizes = std::map<isa::FunctionId, BlockSize>;

struct AllocatedModule {
  // Parsed from the printed text, which is its source, so that what runs is what `alloc` writes.
  isa::RunnableModule runnable;
  std::vector<allocator::KernelReport> kernels;
};

// These throw support::Error.
BlockSizes block_sizes_in(const Workload& workload, const isa::Module& module);
allocator::Options allocator_options_for(const isa::Module& module, const AllocationOptions& options,
                                         const isa::Architecture& architecture, const BlockSizes& blocks,
                                         support::Warnings& warnings);
AllocatedModule allocate(const isa::Module& module, const AllocationOptions& options,
                         const isa::Architecture& architecture, const BlockSizes& blocks, support::Warnings& warnings);

}  // namespace ptxemu::workload
