// Registers that can be just another name for a constant, an argument or a special register.
#pragma once

#include <vector>

#include "isa/control_flow.h"
#include "isa/module.h"

namespace ptxemu::emulator {

// For each register: whether one unguarded mov, ld or cvta is its only write, and runs before every read. If that
// copies a value that never changes, readers may use the original. A read that could come first rules a register out,
// so that it still finds garbage.
std::vector<bool> copy_candidates(const isa::Function& function, const isa::ControlFlowGraph& graph);

}  // namespace ptxemu::emulator
