// Checking that the branches in the allocated text match the record's blocks.
#pragma once

#include "allocator/ir/assignment_record.h"

namespace ptxemu::allocator::checker {

// Throws CheckerError unless control in the text takes exactly the recorded edges, each under the same condition as
// before.
void check_branches(const AssignmentRecord& record);

}  // namespace ptxemu::allocator::checker
