// The external functions that the driver provides: vprintf, malloc, free and __assertfail.
#pragma once

#include <string_view>

#include "emulator/decode/lowering.h"

namespace ptxemu::emulator {

// A call of any other function is unsupported.
void emit_system_call(Lowering& lowering, std::string_view name, Slots results, Slots arguments);

}  // namespace ptxemu::emulator
