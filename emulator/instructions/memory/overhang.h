// Aligned accesses that lie partly outside their buffer or variable. A GPU never faults on one, and compilers make
// them: they widen loads, and they update a narrow element by an atomic on its word.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "emulator/machine/block_state.h"
#include "emulator/machine/op.h"

namespace ptxemu::emulator {

// The part of an access that lies inside an object.
struct Overlap {
  Window window;
  std::byte* host = nullptr;
  std::uint32_t first = 0;  // counted from the access's address
  std::uint32_t size = 0;

  // Fills `bytes` as the whole access sees them. Those outside the object have a fixed, unlikely value.
  void read(std::span<std::byte> bytes) const;
};

// Returns nothing if the access lies wholly inside or outside, is misaligned, or is to local memory.
std::optional<Overlap> overlap_of(BlockState& block, const Request& request);

// Performs one thread's load. It faults if it uses a byte outside its object.
void load_despite_overhang(const Op& op, BlockState& block, const Request& request, std::span<std::byte> bytes);

}  // namespace ptxemu::emulator
