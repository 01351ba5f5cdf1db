// Shortcuts for f64 arithmetic that rounds to nearest. They pair a register's two rows up in the cheapest order, and
// leave a warp that makes a NaN to the general handler, which knows whose payload it gets.
#pragma once

#include "emulator/machine/op.h"

namespace ptxemu::emulator::fast_path {

enum class DoubleOperation : std::uint8_t { add, sub, mul, fma, div };

// Null on a host without wide vectors.
FastPath on_doubles(DoubleOperation operation, HostTarget host);

}  // namespace ptxemu::emulator::fast_path
