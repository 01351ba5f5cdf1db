// The part of a load, store or atomic that moves its data, once its addresses have been checked.
#pragma once

#include <cstddef>
#include <cstdint>

#include "emulator/machine/access.h"
#include "emulator/machine/inline_cache.h"
#include "emulator/machine/op.h"

namespace ptxemu::emulator {

// A mover has a function for each address pattern. The last three are optional.
struct Mover {
  std::uint32_t size = 0;  // for each thread
  Access access = Access::load;

  // Runs one thread's access. It does its own checks, and so may fault.
  void (*alone)(const Op& op, BlockState& block, const Request& request) = nullptr;
  // The addresses may be anywhere in the checked range.
  void (*scattered)(const Op& op, BlockState& block, const LaneSet& lanes, const CheckedRange& range) = nullptr;
  // Within each run of eight lanes, the addresses are consecutive, or equal.
  RunMover consecutive = nullptr;
  RunMover broadcast = nullptr;
  // All threads of the block use the same address.
  RunMover uniform = nullptr;
};

}  // namespace ptxemu::emulator
