// How many registers are live at each instruction of a function, virtual or allocated.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/module.h"

namespace ptxemu::allocator {

// In 32-bit registers, without predicates or those of other functions.
struct LiveRegisters {
  std::uint32_t most = 0;        // just before the instruction or just after it, with its results
  std::uint32_t throughout = 0;  // that it does not write, and that outlive it
};

// By instruction. One that control cannot reach has none.
std::vector<LiveRegisters> live_registers(const isa::Module& module, const isa::Function& function);

}  // namespace ptxemu::allocator
