// Refuses a bad grid or block before any buffer is filled.
#pragma once

#include "isa/architecture.h"
#include "isa/module.h"
#include "workload/workload.h"

namespace ptxemu::workload {

// Throws support::Error.
void require_valid_shapes(const Workload& workload, const isa::Module& module, const isa::Architecture& gpu);

}  // namespace ptxemu::workload
