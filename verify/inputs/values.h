// Generating values that suit their use.
#pragma once

#include <cstdint>
#include <set>

#include "verify/inputs/addresses.h"
#include "verify/inputs/edge_values.h"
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

  // The rest are not drawn at random, but set for a purpose.

  // For a comparison within a tolerance: floats are near 1, or add exactly, or are large enough to overflow exp().
  enum class Scale : std::uint8_t { any, near_one, exact, large } scale = Scale::any;
  // Infinities or NaNs lie among those.
  bool scaled_with_specials = false;
  // Infinities and NaNs are replaced.
  bool finite = false;
  // Which elements lie at an edge: all, or one in `edge_odds`.
  enum class Edges : std::uint8_t { none, integers, floats } edges = Edges::none;
  std::uint32_t edge_odds = 1;
  const Constants* constants = nullptr;
  // All the integers of a region are equal, which overflows narrow counters and makes ties. Floats that add exactly
  // have one sign.
  bool repeats = false;
  bool no_negative_indices = false;
  // This is added to each index.
  std::uint64_t index_base = 0;
  // These regions start as zeros.
  std::set<std::uint64_t> zeroed;

  bool operator==(const DataProfile&) const = default;
};

DataProfile make_data_profile(Rng& rng);

// Generates an element of an array, as a pure function of the arguments.
std::uint64_t element_at(std::uint64_t address, const InferredUse& use, const DataProfile& profile,
                         const GeneratedAddresses& addresses);

// Returns 1 for an infinity or a NaN, and otherwise the same bits.
std::uint64_t made_finite(isa::Type type, std::uint64_t bits);

std::uint64_t make_real_scalar(const InferredUse& use, const DataProfile& profile, Rng& rng);

}  // namespace ptxemu::verify
