// Turning assigned IR blocks back into a PTX function.
#pragma once

#include "allocator/emit/recording.h"
#include "allocator/emit/spill_frame.h"
#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// Completes the record, and returns the registers that the function itself names.
Clobbers emit(const isa::Module& module, ir::Function& function, const SpillFrame& frame, Recording& recording);

}  // namespace ptxemu::allocator
