// The system functions, which a GPU's driver provides: vprintf, malloc, free, __assertfail and cudaGraphSetConditional.
#pragma once

#include <string_view>

#include "emulator/decode/lowering.h"

namespace ptxemu::emulator {

// A call of any other function is unsupported.
void emit_system_call(Lowering& lowering, std::string_view name, Slots results, Slots arguments);

// Whether a function is the declaration of a system function.
bool is_system_function(const isa::Function& function);

}  // namespace ptxemu::emulator
