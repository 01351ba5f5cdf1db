// Following values from place to place, on all paths.
#pragma once

#include "allocator/assignment_record.h"
#include "allocator/checker/steps.h"

namespace ptxemu::allocator::checker {

// Throws Flaw at a Read whose place does not hold its value on every path that has written the value.
void check_reads(const AssignmentRecord& record, const Steps& steps);

}  // namespace ptxemu::allocator::checker
