// Refuses a bad grid or block before any buffer is filled.
#pragma once

#include "harness/input/workload.h"
#include "isa/architecture.h"
#include "isa/module.h"

namespace ptxemu::harness {

// Throws isa::Error.
void require_valid_shapes(const Workload& workload, const isa::Module& module, const isa::Architecture& gpu);

}  // namespace ptxemu::harness
