// Assigning registers to a function whose pressure fits the register file.
#pragma once

#include "allocator/ir/function.h"
#include "allocator/ssa/parallel_copy.h"
#include "allocator/ssa/webs.h"

namespace ptxemu::allocator {

// Gives a register to each reference to a value of `file`, and replaces that file's phis with copies. A tied source
// must die where it is used, and the count that a call clobbers must be a multiple of the widest value.
void assign_registers(ir::Function& function, const Webs& webs, File file, FileSize size);

}  // namespace ptxemu::allocator
