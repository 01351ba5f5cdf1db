// The external functions that the driver provides: vprintf, malloc, free, __assertfail and cudaGraphSetConditional.
#pragma once

#include <string_view>

#include "emulator/decode/lowering.h"

namespace ptxemu::emulator {

// A call of any other function is unsupported.
void emit_system_call(Lowering& lowering, std::string_view name, Slots results, Slots arguments);

// Whether a function is the declaration of one of them.
bool is_system_function(const isa::Function& function);
// The one op of such a function, for calls that reach it through a pointer.
Op body_of_system_function(ProgramBuilder& builder);

}  // namespace ptxemu::emulator
