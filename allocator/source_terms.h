// Saying what spilled, and what is live at the peak, in terms of the source program.
#pragma once

#include <span>

#include "allocator/allocate.h"

namespace ptxemu::allocator {

// Fills in each `source` and `variable` that the input's debug information gives.
void add_source_terms(const isa::Module& input, std::span<KernelReport> kernels);

}  // namespace ptxemu::allocator
