// Which of the bytes that a load reads can matter. Compilers widen loads past the data that they need.
#pragma once

#include <cstdint>

#include "isa/module.h"

namespace ptxemu::isa {

// A bit for each byte of the access, the lowest address first. `load` is an ld in the function's body.
std::uint32_t used_bytes_of(const Module& module, const Function& function, const Instruction& load);

}  // namespace ptxemu::isa
