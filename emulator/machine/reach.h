// What a memory op remembers from its last run.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/types.h"

namespace ptxemu::emulator {

// The values of an op's address register that are known to be good: those with this high word, and a low word that is
// `low` plus a multiple of the access's size, up to `last`. They all lie in one buffer or variable.
struct Reach {
  std::uint32_t high = 0;
  std::uint32_t low = 0;
  std::uint32_t last = 0;
  isa::Space space = isa::Space::global;  // never generic
  bool known = false;
  // False for local memory and the heap, whose bounds can change before the op runs again.
  bool lasting = false;
  // What `low` leads to: a host pointer, or for local memory a local address.
  std::byte* host = nullptr;
  std::uint32_t local = 0;
};

}  // namespace ptxemu::emulator
