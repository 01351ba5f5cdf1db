// Giving registers to code whose pressure fits the file.
#pragma once

#include "allocator/code/code.h"
#include "allocator/ssa/parallel_copy.h"
#include "allocator/ssa/webs.h"

namespace ptxemu::allocator {

// Gives a place to each access to `file`, and replaces its phis with copies. A tied source must die where it is used,
// and what a call clobbers must be a multiple of the widest value.
void assign_registers(Code& code, const Webs& webs, File file, FileSize size);

}  // namespace ptxemu::allocator
