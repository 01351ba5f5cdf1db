// Spilling predicates to 32-bit registers when they do not fit in the predicate file.
#pragma once

#include <vector>

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// Both functions save each of `predicates` after every write and restore it before every read, using the predicate
// register that the reference was assigned.

// Uses one register for each predicate.
void spill_predicates_to_words(const isa::Module& module, ir::Function& function, const std::vector<Value>& predicates);
// Uses one bit for each predicate, which takes more instructions and fewer registers.
void spill_predicates_to_bits(const isa::Module& module, ir::Function& function, const std::vector<Value>& predicates);

}  // namespace ptxemu::allocator
