// The words of the memory model, which the race detector uses on nearly every line.
#pragma once

#include "isa/facts.h"

namespace ptxemu::sanitizer {

using isa::Channel;
using isa::MemoryFacts;
using isa::Scope;

}  // namespace ptxemu::sanitizer
