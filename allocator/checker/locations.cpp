// The locations that can hold a value, and which of them overlap.
#include "allocator/checker/locations.h"

#include <algorithm>

namespace ptxemu::allocator::checker {

LocationId LocationTable::at(const ByteRange& range) {
  const auto [entry, is_new] = numbers_.try_emplace(range, overlaps_.size());
  const LocationId location = entry->second;
  if (!is_new) return location;

  overlaps_.emplace_back();
  const std::uint64_t earliest = range.offset - range.offset % ByteRange::widest;
  const auto end = numbers_.lower_bound({range.area, range.index, range.offset + range.bytes, 0});
  for (auto other = numbers_.lower_bound({range.area, range.index, earliest, 0}); other != end; ++other) {
    if (other->first.offset + other->first.bytes <= range.offset) continue;
    overlaps_[location].push_back(other->second);
    if (other->second != location) overlaps_[other->second].push_back(location);
  }
  return location;
}

bool LocationTable::overlap(LocationId a, LocationId b) const { return std::ranges::count(overlaps_[a], b) > 0; }

}  // namespace ptxemu::allocator::checker
