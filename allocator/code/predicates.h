// Keeping the predicates that do not fit in their file in 32-bit registers.
#pragma once

#include <vector>

#include "allocator/code/code.h"

namespace ptxemu::allocator {

// Both save each of `predicates` after every write and restore it before every read, in the place that the access has.

// A register for each.
void spill_predicates_to_words(const isa::Module& module, Code& code, const std::vector<Value>& predicates);
// A bit for each, which takes more instructions and fewer registers.
void spill_predicates_to_bits(const isa::Module& module, Code& code, const std::vector<Value>& predicates);

}  // namespace ptxemu::allocator
