// Copy propagation: finds the registers that can be replaced by a constant, an argument or a special register.
#pragma once

#include <vector>

#include "isa/control_flow.h"
#include "isa/module.h"

namespace ptxemu::emulator {

// For each register: whether its only write is an unguarded mov, ld or cvta that dominates every read. If that copies
// an invariant value, readers may use the original. A read that could come first rules the register out, so that the
// read still sees garbage.
std::vector<bool> copy_candidates(const isa::Function& function, const isa::ControlFlowGraph& graph);

}  // namespace ptxemu::emulator
