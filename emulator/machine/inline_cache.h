// The inline cache of a memory op: what it learned about its addresses the last time it ran.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "isa/types.h"

namespace ptxemu::emulator {

struct Op;
class RegisterFile;

// Values of an op's address register that are known to be valid, all within one buffer or variable. Their high word is
// `high`, and their low word is `low` plus an offset of at most `last` that is a multiple of the access size.
struct CheckedRange {
  std::uint32_t high = 0;
  std::uint32_t low = 0;
  std::uint32_t last = 0;
  isa::Space space = isa::Space::global;  // never generic
  bool known = false;
  // See Window::lasting.
  bool lasting = false;
  // The location that `low` refers to: a host pointer, or for local memory a local address.
  std::byte* host = nullptr;
  std::uint32_t local = 0;

  // The host address that corresponds to a low word of 0.
  std::uintptr_t origin() const { return std::bit_cast<std::uintptr_t>(host) - low; }
};

// The offset at which each run of eight lanes starts its accesses. It covers the block's first warps, which must be
// fully active.
using RunOffsets = std::span<const std::uint32_t>;
using RunMover = void (*)(const Op& op, RegisterFile& file, std::byte* host, RunOffsets offsets);

struct InlineCache {
  CheckedRange range;
  // The mover for an address whose tag has the steps `per_x` and `per_y`. It is set only while `range` is lasting.
  RunMover move = nullptr;
  std::uint32_t per_x = 0;
  std::uint32_t per_y = 0;
  std::vector<std::uint32_t> offsets;         // from thread 0's address
  bool same_in_all_warps = false;             // if so, `offsets` covers only the first warp
  std::optional<std::uint32_t> needed_bytes;  // of a load; worked out when it first overhangs its object
  const std::byte* latest = nullptr;          // where the previous access by runs started, for prefetching
};

}  // namespace ptxemu::emulator
