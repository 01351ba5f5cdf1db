// Explains a block that cannot go on.
#pragma once

#include "emulator/machine/fault.h"
#include "emulator/scheduling/barriers.h"
#include "emulator/scheduling/paths.h"
#include "emulator/scheduling/rendezvous.h"

namespace ptxemu::emulator {

// Says who waits where, and for what. Some lanes are parked or deferred.
Fault describe_deadlock(const Program& program, const Paths& paths, const Barriers& barriers,
                        const Rendezvous& rendezvous);

}  // namespace ptxemu::emulator
