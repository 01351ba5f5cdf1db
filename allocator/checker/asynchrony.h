// Checking the rules of wgmma and setmaxnreg, which are about registers and not about the values in them.
#pragma once

#include <cstdint>
#include <set>
#include <utility>

#include "allocator/checker/register_sets.h"
#include "allocator/ir/assignment_record.h"

namespace ptxemu::allocator::checker {

// Lines and columns of the input.
using SourcePositions = std::set<std::pair<std::uint32_t, std::uint32_t>>;

// Adds the positions at which the input itself names a register that a wgmma holds.
void note_input_conflicts(const isa::Function& input, SourcePositions& positions);

// Throws CheckerError if anything else touches a register between a wgmma's fence and its wait.
void check_held_registers(const isa::Module& module, const AssignmentRecord& record, const CalleeWrites& callee_writes,
                          const SourcePositions& input_conflicts);

// Throws CheckerError at a register past the count that the thread starts with, or that a setmaxnreg leaves it.
void check_regions(const isa::Module& module, const isa::Function& allocated, const CalleeWrites& callee_writes,
                   std::uint32_t registers_at_entry);

}  // namespace ptxemu::allocator::checker
