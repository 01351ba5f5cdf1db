// Trying launch after launch of one kernel, until the sides differ or no more code is reached.
#pragma once

#include "harness/verify/comparison.h"
#include "harness/verify_auto.h"

namespace ptxemu::harness {

// Both sides have the kernel. Throws isa::Error if either cannot be launched at all.
KernelVerdict search(const Contest& contest, isa::FunctionId kernel, Doubts doubts, const AutoOptions& options,
                     Warnings& warnings);

}  // namespace ptxemu::harness
