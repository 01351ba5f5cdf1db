// Checks the accesses of one thread's bulk copy or asynchronous store, and starts it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "emulator/machine/block_state.h"
#include "emulator/machine/transfers.h"

namespace ptxemu::emulator {

// Describes a transfer, with addresses as the issuing block sees them. Each leg is one contiguous piece.
struct Route {
  struct Leg {
    std::uint64_t to = 0;
    std::optional<std::uint64_t> from;  // empty if the data comes from `own_bytes`
    std::uint32_t size = 0;
  };

  ThreadId thread;
  isa::Space to = isa::Space::shared;
  isa::Space from = isa::Space::global;
  bool cluster_wide = false;    // the destination and the mbarrier may be another block's
  std::uint32_t alignment = 1;  // of each leg's addresses
  std::vector<Leg> legs;
  std::span<const std::byte> own_bytes;  // long enough for any leg
  Transfer::Writer writer = nullptr;
  bool reduces = false;
};

// These throw Fault.
void issue_in_group(BlockState& block, const Route& route);
void issue_on_barrier(BlockState& block, const Route& route, std::uint64_t barrier);
// Issues the copy to the same addresses in each block whose rank is in the mask.
void issue_multicast(BlockState& block, Route route, std::uint64_t barrier, std::uint32_t ranks);

}  // namespace ptxemu::emulator
