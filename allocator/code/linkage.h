// Registers that a function shares with others: those in its signature, and those at module scope.
#pragma once

#include "allocator/code/code.h"

namespace ptxemu::allocator {

// Leaves the .reg parameters and results unassigned, and works on copies that are made at entry and return.
void copy_signature_registers(const isa::Module& module, Code& code);

// Keeps each module-scope register in a .local variable of the module, which is added on first need.
void move_module_registers_to_memory(isa::Module& module, Code& code);

}  // namespace ptxemu::allocator
