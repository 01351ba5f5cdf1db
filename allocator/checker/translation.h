// Translating a record's instructions into checker operations.
#pragma once

#include "allocator/checker/checker.h"
#include "allocator/checker/program.h"
#include "allocator/ir/assignment_record.h"

namespace ptxemu::allocator::checker {

// Throws CheckerError at an instruction that is not what its provenance says. The result points into the record.
CheckerProgram translate(const isa::Module& module, const AssignmentRecord& record, const CheckedLimits& limits,
                         const CalleeWrites& callee_writes);

}  // namespace ptxemu::allocator::checker
