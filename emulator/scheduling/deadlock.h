// Explains a block that cannot go on.
#pragma once

#include <functional>
#include <string>

#include "emulator/machine/block_state.h"
#include "emulator/machine/fault.h"
#include "emulator/scheduling/paths.h"

namespace ptxemu::emulator {

// Says who waits where, and for what. Some lanes are parked or deferred.
Fault describe_deadlock(const BlockState& state, const Paths& paths,
                        const std::function<std::string(const Path& parked)>& awaited_by);

}  // namespace ptxemu::emulator
