// How many registers a kernel takes, before or after allocation.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "isa/call_graph.h"
#include "isa/instruction.h"
#include "isa/module.h"

namespace ptxemu::workload {

// The counts include the kernel's callees.
struct RegisterUse {
  // Only one is set, and neither if the kernel can reach an instruction that we do not know.
  std::optional<std::uint32_t> allocated;
  std::optional<std::uint32_t> max_live;
};

RegisterUse register_use(const isa::Module& module, isa::FunctionId kernel);
// The same for several kernels, measuring every function once.
std::vector<RegisterUse> register_uses(const isa::Module& module, const isa::CallGraph& calls,
                                       std::span<const isa::FunctionId> kernels);

}  // namespace ptxemu::workload
