// ptxas as an allocator: a module in, and its machine code and a spill report out.
#pragma once

#include "workload/allocation.h"
#include "workload/machine_code.h"

namespace ptxemu::workload {

// These throw support::Error.

// Each cap is lowered to what the kernel's directives and its blocks allow. A kernel without one is left to ptxas.
// Unless it `fuses`, ptxas keeps each multiplication and addition apart.

MachineCode compile_with_ptxas(const isa::Module& ptx, const AllocationOptions& options,
                               const isa::Architecture& architecture, bool fuses, support::Warnings& warnings);

// Only the kernels in `blocks` are disassembled and reported, or all if it is empty.
AllocatedModule allocate_with_ptxas(const isa::Module& ptx, const AllocationOptions& options,
                                    const isa::Architecture& architecture, const BlockSizes& blocks,
                                    support::Warnings& warnings);

// Compiles the PTX for the target of some machine code, and under its caps if those are known.
isa::RunnableModule compile_like(const isa::RunnableModule& model, const isa::Module& ptx, bool fuses);

// A report on each kernel that is disassembled. Without the PTX that it came from, the spilled values have no names.
std::vector<allocator::KernelReport> reports_on_machine_code(const isa::Module& code, const isa::Module* ptx);

}  // namespace ptxemu::workload
