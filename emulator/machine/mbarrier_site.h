// Where an mbarrier is.
#pragma once

#include <cstddef>
#include <cstdint>

#include "emulator/machine/cluster_addresses.h"
#include "emulator/machine/machine.h"
#include "emulator/machine/observation.h"
#include "emulator/semantics/mbarrier.h"

namespace ptxemu::emulator {

struct MbarrierSite {
  // The request is for shared memory. Throws Fault.
  static MbarrierSite find(Machine& machine, const Request& request) {
    std::byte* const object = machine.bytes_of(request, sizeof(Mbarrier));
    return {&machine.owner_of(request), owners_address(machine.memory.resolve(request).address), object};
  }

  Mbarrier state() const { return Mbarrier::at(object); }
  // Tells the observers what a thread of `machine` did to it.
  void announce(const Machine& machine, ThreadId thread, MbarrierEvent::Step step) const {
    if (machine.observation) machine.observation->mbarrier(thread, {step, owner->placement.block, address});
  }

  Machine* owner = nullptr;
  std::uint64_t address = 0;  // as its owner has it
  std::byte* object = nullptr;
};

}  // namespace ptxemu::emulator
