// The part of a module that one kernel needs.
#pragma once

#include "isa/call_graph.h"
#include "isa/module.h"

namespace ptxemu::isa {

// The module without the code that the kernel cannot need, and without DWARF. The other functions remain as
// declarations, so that every function keeps its address, and a pointer that another kernel took stays valid.
Module slice_for(const Module& module, const CallGraph& calls, FunctionId kernel);

}  // namespace ptxemu::isa
