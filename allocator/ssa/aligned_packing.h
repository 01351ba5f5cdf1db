// Aligned packing: finding aligned registers for a set of values while moving as few as possible.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "allocator/analysis/used_registers.h"
#include "allocator/ir/function.h"

namespace ptxemu::allocator {

struct PlacementRequest {
  Value value = no_value;
  std::uint32_t width = 1;
  std::optional<RegisterNumber> reg;  // the preferred register on input, and the assigned one on output
  RegisterNumber floor = 0;           // the lowest register allowed
};

// Places the widest values first, each in its preferred register if that is free, and otherwise where it displaces the
// fewest others and avoids `busy`. This succeeds whenever there are enough registers, provided that `taken` holds only
// those that the allocatable set reserves and that no request has a floor.
bool pack_aligned(std::vector<PlacementRequest>& requests, UsedRegisters taken, const UsedRegisters& busy);

}  // namespace ptxemu::allocator
