// All that a handler can reach: one resident block's registers and memories.
#pragma once

#include <cstddef>
#include <span>

#include "emulator/machine/register_file.h"
#include "isa/types.h"

namespace ptxemu::emulator {

class Machine {
 public:
  RegisterFile registers;

  // One thread's access, aligned to its size. They throw Fault.
  void load(ThreadId thread, isa::Space space, std::uint64_t address, std::span<std::byte> bytes);
  void store(ThreadId thread, isa::Space space, std::uint64_t address, std::span<const std::byte> bytes);
};

}  // namespace ptxemu::emulator
