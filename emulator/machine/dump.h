// Prints a decoded program, for debugging the emulator.
#pragma once

#include <string>

#include "emulator/machine/program.h"

namespace ptxemu::emulator {

// Each segment with its instructions, their ops, and its exit. `r5` is a register's row, `b5` one that the whole block
// shares and `p5` a predicate's; `r4:2` is two rows from `r4` on. A constant shows as its value.
std::string dump(const Program& program);

}  // namespace ptxemu::emulator
