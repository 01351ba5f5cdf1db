// What the blocks of one launch share.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <mutex>
#include <optional>

#include "emulator/machine/launch.h"
#include "emulator/machine/program.h"
#include "memory/device_memory.h"

namespace ptxemu::emulator {

struct LaunchContext {
  static constexpr std::uint64_t no_block = std::numeric_limits<std::uint64_t>::max();

  const Program& program;
  const Launch& launch;
  const LaunchOptions& options;
  const isa::Architecture& architecture;
  const memory::DeviceMemory& memory;
  std::uint32_t blocks_per_sm = 1;
  std::uint64_t grid_id = 0;
  // The register count that setmaxnreg starts from, if the kernel's directives bound it.
  std::optional<std::uint32_t> registers_at_entry;

  // Every op that accesses global memory strongly holds this lock. That makes such accesses atomic at any width, and
  // totally ordered.
  std::mutex strong_accesses;
  // This is counted only if there is an instruction limit.
  std::atomic<std::uint64_t> warp_instructions = 0;
  // After a fault, higher blocks stop and lower ones continue, so that the same fault is always reported. A cluster is
  // represented by its first block.
  std::atomic<std::uint64_t> lowest_faulted_block = no_block;

  // Only replicas of an observed launch use these (see emulator/replicas.h). They count the blocks that all replicas
  // together have claimed, and the blocks that this one has started.
  std::atomic<std::uint64_t>* claimed_blocks = nullptr;
  std::uint64_t started_blocks = 0;

  std::uint32_t threads_per_block() const { return static_cast<std::uint32_t>(launch.block.count()); }
  std::uint32_t warps_per_block() const { return (threads_per_block() + warp_size - 1) / warp_size; }
  // A cluster's shape in blocks, and the grid's in clusters.
  isa::Dim3 cluster() const { return launch.cluster.value_or(isa::Dim3{}); }
  isa::Dim3 clusters() const {
    return {launch.grid.x / cluster().x, launch.grid.y / cluster().y, launch.grid.z / cluster().z};
  }
};

// Where a block runs.
struct Placement {
  Placement() = default;
  Placement(const LaunchContext& context, std::uint64_t index)
      : block(index),
        // Skips the divisions where it can, since they are a good part of a small block's startup time.
        coordinates(index < context.launch.grid.x ? isa::Dim3{static_cast<std::uint32_t>(index), 0, 0}
                                                  : context.launch.grid.coordinates(index)) {}

  std::uint32_t sm(const LaunchContext& context) const { return block % context.architecture.sm_count; }
  // The %warpid of the block's first warp. The others follow consecutively.
  std::uint32_t first_warp(const LaunchContext& context) const {
    return block / context.architecture.sm_count % context.blocks_per_sm * context.warps_per_block();
  }

  std::uint64_t block = 0;
  isa::Dim3 coordinates;
};

}  // namespace ptxemu::emulator
