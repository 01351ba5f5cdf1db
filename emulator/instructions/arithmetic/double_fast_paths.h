// Fast paths for f64 arithmetic that rounds to nearest. They interleave a register's two rows in the cheapest order. A
// warp that produces a NaN is left to the slow path, which knows whose payload to keep.
#pragma once

#include "emulator/machine/op.h"

namespace ptxemu::emulator::fast_path {

enum class DoubleOperation : std::uint8_t { add, sub, mul, fma, div };

// Returns null on a host without wide vectors.
FastPath on_doubles(DoubleOperation operation, HostTarget host);

}  // namespace ptxemu::emulator::fast_path
