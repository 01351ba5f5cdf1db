// One thread's access to memory.
#pragma once

#include <cstdint>

#include "emulator/machine/lanes.h"
#include "isa/types.h"

namespace ptxemu::emulator {

enum class Access : std::uint8_t { load, store, atomic };

// The address must be aligned to `size`.
struct Request {
  ThreadId thread;
  isa::Space space = isa::Space::generic;
  std::uint64_t address = 0;
  std::uint32_t size = 0;
  Access access = Access::load;
  // Whether a shared address may refer to another block of the cluster. A generic address always may.
  bool cluster_wide = false;
};

}  // namespace ptxemu::emulator
