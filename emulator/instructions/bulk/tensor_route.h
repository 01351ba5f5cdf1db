// Turns a tensor map and coordinates into the route of a copy.
#pragma once

#include <cstdint>
#include <optional>

#include "emulator/instructions/bulk/box.h"
#include "emulator/instructions/bulk/issue.h"
#include "emulator/instructions/bulk/writers.h"

namespace ptxemu::emulator {

struct TensorCopy {
  std::uint64_t map = 0;  // its generic address
  std::uint32_t rank = 0;
  TensorCoordinates corner{};
  std::uint64_t shared = 0;
  std::optional<Reduction> reduction;
};

// Adds the legs of the box to the route, whose spaces give the direction. Throws Fault.
void add_box(Route& route, BlockState& block, const TensorCopy& copy);

// Throws Fault unless the bytes are a kind of tensor map that is emulated.
TensorMap unpack_at(const std::byte* bytes, ThreadId thread, std::uint64_t address);

}  // namespace ptxemu::emulator
