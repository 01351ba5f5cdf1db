// The external functions that the driver provides: vprintf, malloc, free, __assertfail and cudaGraphSetConditional.
#pragma once

#include <string_view>

#include "emulator/decode/lowering.h"

namespace ptxemu::emulator {

// A call of any other function is unsupported.
void emit_system_call(Lowering& lowering, std::string_view name, Slots results, Slots arguments);

// Whether a function is the declaration of one of them.
bool is_system_function(const isa::Function& function);

}  // namespace ptxemu::emulator
