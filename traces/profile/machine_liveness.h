// How many general registers are live at each instruction of machine code.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "allocator/live_registers.h"
#include "isa/module.h"

namespace ptxemu::traces {

using MachineLiveness = std::map<isa::FunctionId, std::vector<allocator::LiveRegisters>>;

// `functions` are a kernel and all that it can call. Each counts the registers that it or its callees name. Those that
// it leaves alone are counted by the call.
MachineLiveness machine_liveness(const isa::Module& module, std::span<const isa::FunctionId> functions);

}  // namespace ptxemu::traces
