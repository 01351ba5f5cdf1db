// The movers of loads and stores. An access uses 1, 2, 4 or 8 words, each holding an element of up to 4 bytes.
#pragma once

#include <cstddef>

#include "emulator/instructions/memory/mover.h"

namespace ptxemu::emulator {

const Mover& load_mover(HostTarget host, isa::Type type, std::size_t words);
const Mover& store_mover(HostTarget host, isa::Type type, std::size_t words);

}  // namespace ptxemu::emulator
