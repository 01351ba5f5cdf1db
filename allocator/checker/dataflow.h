// A forward dataflow that tracks which locations hold which values, on all paths.
#pragma once

#include "allocator/checker/program.h"
#include "allocator/ir/assignment_record.h"

namespace ptxemu::allocator::checker {

// Throws CheckerError at a Read whose location does not hold its value on every path that has written the value.
void check_reads(const AssignmentRecord& record, const CheckerProgram& program);

}  // namespace ptxemu::allocator::checker
