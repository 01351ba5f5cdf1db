// The order of an atomic's lanes, under Stress::interleaved.
#pragma once

#include <span>

#include "emulator/machine/op.h"

namespace ptxemu::emulator {

// Makes each atomic among the ops run its threads one at a time, in an order that the launch's garbage seed picks.
void shuffle_atomics(std::span<Op> ops);

}  // namespace ptxemu::emulator
