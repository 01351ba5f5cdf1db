// Registers that a function shares with others: those in its signature, and those at module scope.
#pragma once

#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// Leaves the .reg parameters and results unassigned, and works on copies that are made at entry and return.
void copy_signature_registers(const isa::Module& module, ir::Function& function);

// Keeps each module-scope register in a .local variable of the module, which is added on first need.
void move_module_registers_to_memory(isa::Module& module, ir::Function& function);

}  // namespace ptxemu::allocator
