// The host memory that a workload's data takes.
#pragma once

#include <cstdint>

#include "harness/input/workload.h"
#include "isa/module.h"

namespace ptxemu::harness {

// Throws isa::Error unless the host can hold the buffers and the module's variables on this many devices at once.
void require_room_for(const Workload& workload, const isa::Module& module, std::uint64_t devices);

}  // namespace ptxemu::harness
