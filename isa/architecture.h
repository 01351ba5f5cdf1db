// The GPUs that we model, and how many blocks fit on one of their SMs.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "isa/types.h"

namespace ptxemu::isa {

inline constexpr std::uint32_t constant_bank_size = 64 << 10;

struct Architecture {
  std::uint32_t sm = 0;        // 80 for sm_80
  std::uint32_t sm_count = 0;  // of a typical GPU
  std::uint32_t registers_per_sm = 0;
  std::uint32_t max_registers_per_thread = 0;
  std::uint32_t register_unit = 0;
  std::uint32_t sub_partitions = 0;  // 0 where registers are allotted to whole blocks
  std::uint32_t warps_per_sm = 0;
  std::uint32_t blocks_per_sm = 0;
  std::uint32_t shared_per_sm = 0;
  std::uint32_t max_shared_per_block = 0;
  std::uint32_t shared_unit = 0;
  std::uint32_t reserved_shared_per_block = 0;

  std::string name() const;
  std::uint32_t max_threads_per_block() const;
  Dim3 max_block() const;
  Dim3 max_grid() const;
  // The shared memory that a block may have without opting in to more.
  std::uint32_t max_static_shared() const;
  // The static shared memory that ptxas lets a kernel declare, when it compiles for this very GPU.
  std::uint32_t max_declared_shared() const;
  // In blocks. A program has to opt in to more than 8.
  std::uint32_t max_cluster_size() const;
};

// All the architectures that we model, oldest first.
std::span<const Architecture> architectures();
// The architecture that runs code for this target: the target itself if we model it, else the nearest.
const Architecture& architecture_for(std::uint32_t sm);
// Takes a name such as "sm_80" or "sm_90a". Throws support::Error, listing the names, if we do not model it.
const Architecture& architecture_named(std::string_view name);

// What one block asks of an SM.
struct BlockResources {
  std::uint32_t threads = 0;
  std::uint32_t registers_per_thread = 0;  // 0 sets no limit
  std::uint64_t shared_bytes = 0;
};

// How many such blocks fit on one SM; 0 if not even one does.
std::uint32_t resident_blocks(const Architecture& architecture, const BlockResources& block);
// The GPU as a kernel finds it that prefers this percentage of the most shared memory, and leaves the rest to the
// cache. The preference yields if one block needs more.
Architecture with_carveout(Architecture architecture, std::uint32_t percent, std::uint64_t shared_bytes);
// The most registers for each thread that keep this many blocks of this size resident; 0 if they never fit.
std::uint32_t max_registers_for(const Architecture& architecture, std::uint32_t threads, std::uint32_t blocks = 1);

}  // namespace ptxemu::isa
