// Checks what one thread's bulk copy or asynchronous store will touch, and sets it going.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "emulator/machine/block_state.h"
#include "emulator/machine/transfers.h"

namespace ptxemu::emulator {

// A transfer in the addresses of the block that issues it.
struct Route {
  struct Leg {
    std::uint64_t to = 0;
    std::optional<std::uint64_t> from;  // nothing for the route's own bytes
    std::uint32_t size = 0;
  };

  ThreadId thread;
  isa::Space to = isa::Space::shared;
  isa::Space from = isa::Space::global;
  bool cluster_wide = false;    // the destination and the mbarrier may be another block's
  std::uint32_t alignment = 1;  // of each leg's addresses
  std::vector<Leg> legs;
  std::span<const std::byte> own_bytes;  // as many as any leg takes
  Transfer::Writer writer = nullptr;
  bool reduces = false;
};

// These throw Fault.
void issue_in_group(BlockState& block, const Route& route);
void issue_on_barrier(BlockState& block, const Route& route, std::uint64_t barrier);
// To the same addresses in each block whose rank is in the mask.
void issue_multicast(BlockState& block, Route route, std::uint64_t barrier, std::uint32_t ranks);

}  // namespace ptxemu::emulator
