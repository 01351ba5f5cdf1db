// Holding a record's blocks to the branches in its allocated text.
#pragma once

#include "allocator/assignment_record.h"

namespace ptxemu::allocator::checker {

// Throws Flaw unless control in the text takes exactly the recorded edges, each under the same condition as before.
void check_branches(const AssignmentRecord& record);

}  // namespace ptxemu::allocator::checker
