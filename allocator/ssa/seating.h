// Finding aligned places for a set of values while moving as few as possible.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "allocator/code/code.h"
#include "allocator/code/occupancy.h"

namespace ptxemu::allocator {

struct Guest {
  Value value = no_value;
  std::uint32_t width = 1;
  std::optional<Place> place;  // the one that it would like, and then the one that it gets
  Place floor = 0;             // the lowest that it may have
};

// Seats the widest first, each where it wishes if that is still free, and otherwise where it displaces least and stays
// clear of `busy`. This succeeds whenever there are enough registers, if only those that a room reserves are taken and
// no guest has a floor.
bool seat(std::vector<Guest>& guests, Occupancy taken, const Occupancy& busy);

}  // namespace ptxemu::allocator
