// Spilling until the pressure fits the general registers, before any is assigned (Braun and Hack, 2009).
#pragma once

#include "allocator/analysis/liveness.h"
#include "allocator/analysis/rematerialization.h"
#include "allocator/ir/function.h"
#include "allocator/ssa/webs.h"

namespace ptxemu::allocator {

// Adds spills, reloads and rematerializations to a function in SSA form, so that the live values fit each allocatable
// set. A reload or rematerialization defines its value again, with the same contents: that is how a live range is
// split. Phis that are left in memory become stores on their edges.
void spill(ir::Function& function, const Liveness& liveness, const Rematerialization& remat, Webs& webs);

}  // namespace ptxemu::allocator
