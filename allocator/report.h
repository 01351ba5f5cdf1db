// Summing up, for each kernel, what allocation did to it and to its callees.
#pragma once

#include <cstdint>
#include <vector>

#include "allocator/allocate.h"
#include "allocator/ir/function.h"
#include "isa/call_graph.h"

namespace ptxemu::allocator {

// The figures for one function, without its callees.
struct FunctionReport {
  std::uint64_t local_bytes = 0;
  std::uint64_t shared_spill_bytes = 0;
  std::uint64_t spill_store_bytes = 0;
  std::uint64_t spill_load_bytes = 0;
  std::vector<SpilledValue> spilled;
};

FunctionReport report_on(const isa::Module& module, const ir::Function& function, const AssignmentRecord& record);

// Fills in the sums of `report`. `functions` has an entry for each function of the module.
void sum_up(const isa::CallGraph& graph, const std::vector<FunctionReport>& functions, isa::FunctionId kernel,
            KernelReport& report);

}  // namespace ptxemu::allocator
