// Imports the names of the memory model, which the race detector uses throughout.
#pragma once

#include "isa/facts.h"

namespace ptxemu::sanitizer {

using isa::Channel;
using isa::MemoryFacts;
using isa::Scope;

}  // namespace ptxemu::sanitizer
