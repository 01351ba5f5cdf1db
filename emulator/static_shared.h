// The shared memory that a kernel declares, for a caller that asks about many.
#pragma once

#include <cstdint>

#include "isa/call_graph.h"

namespace ptxemu::emulator {

// With its callees and its spill arrays.
std::uint64_t static_shared_bytes(const isa::Module& module, const isa::CallGraph& calls, isa::FunctionId kernel);

}  // namespace ptxemu::emulator
