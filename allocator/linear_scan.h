// Linear scan, after Poletto and Sarkar (1999): the baseline that the default allocator is measured against.
#pragma once

#include <cstdint>
#include <vector>

#include "allocator/code/code.h"

namespace ptxemu::allocator {

// Gives a place to every access to `file`, and returns the values that must be kept elsewhere between accesses.
std::vector<Value> scan_intervals(Code& code, File file, std::uint32_t limit);

// Assigns the predicates, and moves those that do not fit to general registers.
void prepare_linear_scan(const isa::Module& module, Code& code);

// Assigns the general registers. A spilled value is stored after every write and loaded before every read.
void assign_by_linear_scan(Code& code);

}  // namespace ptxemu::allocator
