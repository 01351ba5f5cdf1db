// What a workload asks of the host and of the GPU, checked before any buffer is filled.
#pragma once

#include <cstdint>

#include "harness/input/workload.h"
#include "isa/architecture.h"
#include "isa/module.h"

namespace ptxemu::harness {

// Throws isa::Error unless the host can hold the buffers and the module's variables on this many devices at once.
void require_room_for(const Workload& workload, const isa::Module& module, std::uint64_t devices);
// The same unless the GPU allows every grid and block.
void require_valid_shapes(const Workload& workload, const isa::Module& module, const isa::Architecture& gpu);

}  // namespace ptxemu::harness
