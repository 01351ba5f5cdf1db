// Checking the rules of wgmma and setmaxnreg, which are about registers and not about the values in them.
#pragma once

#include <cstdint>
#include <set>
#include <utility>

#include "allocator/assignment_record.h"
#include "allocator/checker/footprints.h"

namespace ptxemu::allocator::checker {

// Lines and columns of the input.
using Positions = std::set<std::pair<std::uint32_t, std::uint32_t>>;

// Adds those at which the function itself names a register that a wgmma holds.
void note_own_disturbances(const isa::Function& input, Positions& positions);

// Throws Flaw if anything else touches a register between a wgmma's fence and its wait.
void check_held_registers(const isa::Module& module, const AssignmentRecord& record, const Footprints& footprints,
                          const Positions& excused);

// Throws Flaw at a register past the count that the thread starts with, or that a setmaxnreg leaves it.
void check_regions(const isa::Module& module, const isa::Function& allocated, const Footprints& footprints,
                   std::uint32_t registers_at_entry);

}  // namespace ptxemu::allocator::checker
