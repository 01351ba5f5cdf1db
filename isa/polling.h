// Whether a kernel could be waiting for the host or for another stream, as far as its text shows.
#pragma once

#include "isa/module.h"

namespace ptxemu::isa {

// A wait is a loop around a poll of global memory, or around a call that leads to one.
bool has_polling_loop(const Module& module, FunctionId kernel);

}  // namespace ptxemu::isa
