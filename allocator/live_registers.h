// How many registers are live at each instruction of a function, virtual or allocated.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/module.h"

namespace ptxemu::allocator {

// Counts of 32-bit registers. Predicates and other functions' registers are left out.
struct LiveRegisters {
  std::uint32_t most = 0;        // just before the instruction or just after it, with its results
  std::uint32_t throughout = 0;  // live across the instruction, and not written by it
};

// The result is indexed by instruction. The counts of an unreachable one are zero.
std::vector<LiveRegisters> live_registers(const isa::Module& module, const isa::Function& input);

}  // namespace ptxemu::allocator
