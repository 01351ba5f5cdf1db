// From a record's instructions to steps.
#pragma once

#include "allocator/assignment_record.h"
#include "allocator/checker/checker.h"
#include "allocator/checker/steps.h"

namespace ptxemu::allocator::checker {

// Throws Flaw at an instruction that is not what its provenance says. The steps point into the record.
Steps translate(const isa::Module& module, const AssignmentRecord& record, const CheckedLimits& limits,
                const Footprints& footprints);

}  // namespace ptxemu::allocator::checker
