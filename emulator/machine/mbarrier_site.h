// The location of an mbarrier object.
#pragma once

#include <cstddef>
#include <cstdint>

#include "emulator/machine/block_state.h"
#include "emulator/machine/cluster_addresses.h"
#include "emulator/machine/observation.h"
#include "emulator/semantics/mbarrier.h"

namespace ptxemu::emulator {

struct MbarrierSite {
  // The request must be for shared memory. Throws Fault.
  static MbarrierSite find(BlockState& block, const Request& request) {
    std::byte* const object = block.bytes_of(request, sizeof(Mbarrier));
    return {&block.owner_of(request), owners_address(block.memory.resolve(request).address), object};
  }

  Mbarrier state() const { return Mbarrier::at(object); }
  // Tells the observers what a thread of `block` did to the mbarrier.
  void announce(const BlockState& block, ThreadId thread, MbarrierEvent::Kind kind) const {
    if (block.observation) block.observation->mbarrier(thread, {kind, owner->placement.block, address});
  }

  BlockState* owner = nullptr;
  std::uint64_t address = 0;  // in the owner's shared memory
  std::byte* object = nullptr;
};

}  // namespace ptxemu::emulator
