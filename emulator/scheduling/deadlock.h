// The deadlock message for one block.
#pragma once

#include <functional>
#include <string>

#include "emulator/machine/block_state.h"
#include "emulator/machine/fault.h"
#include "emulator/scheduling/paths.h"

namespace ptxemu::emulator {

// Says which threads wait where, and for what. Some lanes must be parked or deferred.
Fault describe_deadlock(const BlockState& state, const Paths& paths,
                        const std::function<std::string(const Path& parked)>& awaited_by);

}  // namespace ptxemu::emulator
