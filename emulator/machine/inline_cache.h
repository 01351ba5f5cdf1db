// What a memory op remembers from its last run.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "isa/types.h"

namespace ptxemu::emulator {

struct Op;
class RegisterFile;

// The values of an op's address register that are known to be good: those with this high word, and a low word that is
// `low` plus a multiple of the access's size, up to `last`. They all lie in one buffer or variable.
struct CheckedRange {
  std::uint32_t high = 0;
  std::uint32_t low = 0;
  std::uint32_t last = 0;
  isa::Space space = isa::Space::global;  // never generic
  bool known = false;
  // See Window::lasting.
  bool lasting = false;
  // What `low` leads to: a host pointer, or for local memory a local address.
  std::byte* host = nullptr;
  std::uint32_t local = 0;

  // The host address that a low word of 0 would lead to.
  std::uintptr_t origin() const { return std::bit_cast<std::uintptr_t>(host) - low; }
};

// For some first warps, all of whose lanes are active: where each run of eight lanes starts its accesses.
using RunOffsets = std::span<const std::uint32_t>;
using RunMover = void (*)(const Op& op, RegisterFile& file, std::byte* host, RunOffsets offsets);

struct InlineCache {
  CheckedRange range;
  // Set while a lasting reach is served this way, for an address whose tag has these steps.
  RunMover move = nullptr;
  std::uint32_t per_x = 0;
  std::uint32_t per_y = 0;
  std::vector<std::uint32_t> offsets;  // from thread 0's address
  bool same_in_all_warps = false;      // and then `offsets` are the first warp's
  const std::byte* latest = nullptr;   // the start of the last access in runs
};

}  // namespace ptxemu::emulator
