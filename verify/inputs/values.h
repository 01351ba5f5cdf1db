// Generating values that suit their use.
#pragma once

#include <cstdint>

#include "verify/inputs/addresses.h"
#include "verify/inputs/rng.h"
#include "verify/inputs/uses.h"

namespace ptxemu::verify {

// What kind of data one trial has.
struct DataProfile {
  std::uint64_t seed = 0;
  // Picks the range of each region's numbers.
  std::uint64_t style = 0;
  bool one_style_for_all = false;
  bool multiples_of_16 = false;
  // One float in this many is a zero, an infinity, a NaN or the like; 0 for none.
  std::uint32_t special_odds = 0;
  // Locks, counters and .global variables start as zeros, as a host would leave them.
  bool clean_start = false;
  // Opaque values that are wide enough are pointers.
  bool opaque_pointers = false;
};

DataProfile make_data_profile(Rng& rng);

// Generates an element of an array, as a pure function of the arguments.
std::uint64_t element_at(std::uint64_t address, const InferredUse& use, const DataProfile& profile,
                         const GeneratedAddresses& addresses);

std::uint64_t make_real_scalar(const InferredUse& use, const DataProfile& profile, Rng& rng);

}  // namespace ptxemu::verify
