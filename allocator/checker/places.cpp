// The places that can hold a value, and which of them overlap.
#include "allocator/checker/places.h"

#include <algorithm>

namespace ptxemu::allocator::checker {

Place Places::at(const Extent& extent) {
  const auto [entry, is_new] = numbers_.try_emplace(extent, overlaps_.size());
  const Place place = entry->second;
  if (!is_new) return place;

  overlaps_.emplace_back();
  const std::uint64_t earliest = extent.offset - extent.offset % Extent::widest;
  const auto end = numbers_.lower_bound({extent.store, extent.index, extent.offset + extent.bytes, 0});
  for (auto other = numbers_.lower_bound({extent.store, extent.index, earliest, 0}); other != end; ++other) {
    if (other->first.offset + other->first.bytes <= extent.offset) continue;
    overlaps_[place].push_back(other->second);
    if (other->second != place) overlaps_[other->second].push_back(place);
  }
  return place;
}

bool Places::overlap(Place a, Place b) const { return std::ranges::count(overlaps_[a], b) > 0; }

}  // namespace ptxemu::allocator::checker
