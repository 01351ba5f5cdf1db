// ptxas as an allocator: a module in, and its machine code and a spill report out.
#pragma once

#include "workload/allocation.h"
#include "workload/machine_code.h"

namespace ptxemu::workload {

// These throw support::Error.

// Each cap is lowered to what the kernel's directives and its blocks allow. A kernel without one is left to ptxas.
MachineCode compile_with_ptxas(const isa::Module& ptx, const AllocationOptions& options,
                               const isa::Architecture& architecture, const BlockSizes& blocks,
                               support::Warnings& warnings);

// Only the kernels in `blocks` are disassembled and reported, or all if it is empty.
AllocatedModule allocate_with_ptxas(const isa::Module& ptx, const AllocationOptions& options,
                                    const isa::Architecture& architecture, const BlockSizes& blocks,
                                    support::Warnings& warnings);

// The report on a kernel of machine code. Without the PTX that it came from, the spilled values have no names.
allocator::KernelReport report_on_machine_code(const isa::Module& machine_code, isa::FunctionId kernel,
                                               const isa::Module* ptx);

}  // namespace ptxemu::workload
