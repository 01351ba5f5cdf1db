// Lowering the pressure on the general registers to what there is, before any is assigned (Braun and Hack, 2009).
#pragma once

#include "allocator/code/code.h"
#include "allocator/code/liveness.h"
#include "allocator/ssa/recipes.h"
#include "allocator/ssa/webs.h"

namespace ptxemu::allocator {

// Adds spills, reloads and rematerialisations to code in SSA form, so that what is live fits each room.
// The last two define their value again, with the same contents: that is how a live range is split. Phis that are
// left in memory become stores on their edges.
void spill(Code& code, const Liveness& liveness, const Recipes& recipes, Webs& webs);

}  // namespace ptxemu::allocator
