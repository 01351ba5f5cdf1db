// The locations that can hold a value, and which of them overlap.
#pragma once

#include <boost/container/small_vector.hpp>
#include <compare>
#include <cstdint>
#include <map>
#include <vector>

namespace ptxemu::allocator::checker {

using LocationId = std::uint32_t;

// Each byte range is a location of its own, since to ptxas %RD4 and %R4 are unrelated; in the register file they
// overlap.
struct ByteRange {
  enum class Area : std::uint8_t {
    registers,
    predicates,
    array,         // spill array `index`; for a shared one, the thread's own column of it
    remat_result,  // what instruction `index` of the code before assignment would give if run now
  };
  static constexpr std::uint32_t widest = 16;

  Area area = Area::registers;
  std::uint32_t index = 0;
  std::uint64_t offset = 0;  // a multiple of `bytes`
  std::uint32_t bytes = 1;

  auto operator<=>(const ByteRange&) const = default;
};

class LocationTable {
 public:
  using List = boost::container::small_vector<LocationId, 4>;

  LocationId at(const ByteRange& range);
  // The list includes the location itself.
  const List& overlapping(LocationId location) const { return overlaps_[location]; }
  bool overlap(LocationId a, LocationId b) const;
  std::size_t size() const { return overlaps_.size(); }

 private:
  std::map<ByteRange, LocationId> numbers_;
  std::vector<List> overlaps_;
};

}  // namespace ptxemu::allocator::checker
