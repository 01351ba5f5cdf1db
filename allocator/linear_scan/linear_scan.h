// Linear scan, after Poletto and Sarkar (1999): the baseline that the default allocator is measured against.
#pragma once

#include <cstdint>
#include <vector>

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// Gives a register to every reference to a value of `file`, and returns the values that must be spilled between
// references.
std::vector<Value> scan_intervals(ir::Function& function, File file, std::uint32_t limit);

// Assigns the predicates, and moves those that do not fit to general registers.
void prepare_linear_scan(const isa::Module& module, ir::Function& function);

// Assigns the general registers. A spilled value is stored after every write and loaded before every read.
void assign_by_linear_scan(ir::Function& function);

}  // namespace ptxemu::allocator
