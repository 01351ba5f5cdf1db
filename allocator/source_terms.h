// Mapping spilled values, and those live at the peak, to the source program's lines and variables.
#pragma once

#include <span>

#include "allocator/allocate.h"

namespace ptxemu::allocator {

// Fills in each `source` and `variable` that the input's debug information gives.
void add_source_terms(const isa::Module& input, std::span<KernelReport> kernels);

}  // namespace ptxemu::allocator
