// The part of a load, store or atomic that moves its data, once its addresses are known to be good.
#pragma once

#include <cstddef>
#include <cstdint>

#include "emulator/machine/access.h"
#include "emulator/machine/inline_cache.h"
#include "emulator/machine/op.h"

namespace ptxemu::emulator {

// It has a function for each pattern of addresses. The last three are optional.
struct Mover {
  std::uint32_t size = 0;  // for each thread
  Access access = Access::load;

  // Checks the access itself, and so may fault.
  void (*alone)(const Op& op, BlockState& block, const Request& request) = nullptr;
  // Anywhere within the reach.
  void (*scattered)(const Op& op, BlockState& block, const LaneSet& lanes, const CheckedRange& range) = nullptr;
  // Within each run the addresses follow one another, or are equal.
  RunMover consecutive = nullptr;
  RunMover broadcast = nullptr;
  // All the threads of the block have one address.
  RunMover uniform = nullptr;
};

}  // namespace ptxemu::emulator
