// Recognises the loops that nvcc has unrolled. It emits a loop of several iterations and a remainder, and a launch may
// need only one of them, though both are the same source.
#pragma once

#include <boost/dynamic_bitset.hpp>

#include "isa/control_flow.h"
#include "isa/module.h"
#include "verify/coverage.h"

namespace ptxemu::verify {

// Returns a bit for each instruction, set if it belongs to such a loop and another copy of its work has run.
boost::dynamic_bitset<> copies_of_what_ran(const isa::Module& module, const isa::Function& function,
                                           const isa::ControlFlowGraph& graph, const Coverage& coverage);

}  // namespace ptxemu::verify
