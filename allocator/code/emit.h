// Laying assigned blocks out as a function again.
#pragma once

#include "allocator/code/code.h"
#include "allocator/code/frame.h"
#include "allocator/code/record.h"

namespace ptxemu::allocator {

// Completes the record, and returns the registers that the function itself names.
Clobbers emit(const isa::Module& module, Code& code, const Frame& frame, Recording& recording);

}  // namespace ptxemu::allocator
