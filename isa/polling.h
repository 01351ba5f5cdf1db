// Loops that wait for another thread, as far as the text shows.
#pragma once

#include "isa/control_flow.h"
#include "isa/module.h"

namespace ptxemu::isa {

// Whether the kernel could be waiting for the host or for another stream: it has a loop around a poll of global memory,
// or around a call that leads to one.
bool has_polling_loop(const Module& module, FunctionId kernel);

// Whether threads that go round the loop once never leave it, unless a weak load sees another thread's write. It has no
// effects, and no branch in it depends on an earlier iteration.
bool is_spin(const Function& function, const ControlFlowGraph& graph, const Loop& loop);

// Whether a loop of machine code lets the rest of a warp go on without the lanes that are in it.
bool gives_way(const Function& function, const ControlFlowGraph& graph, const Loop& loop);

}  // namespace ptxemu::isa
