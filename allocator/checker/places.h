// The places that can hold a value, and which of them overlap.
#pragma once

#include <boost/container/small_vector.hpp>
#include <compare>
#include <cstdint>
#include <map>
#include <vector>

namespace ptxemu::allocator::checker {

using Place = std::uint32_t;

// Each extent is a place of its own, since to ptxas %RD4 and %R4 are unrelated; in the register file they overlap.
struct Extent {
  enum class Store : std::uint8_t {
    registers,
    predicates,
    array,   // spill array `index`; for a shared one, the thread's own column of it
    recipe,  // what instruction `index` of the code before assignment would give if it ran again now
  };
  static constexpr std::uint32_t widest = 16;

  Store store = Store::registers;
  std::uint32_t index = 0;
  std::uint64_t offset = 0;  // a multiple of `bytes`
  std::uint32_t bytes = 1;

  auto operator<=>(const Extent&) const = default;
};

class Places {
 public:
  using List = boost::container::small_vector<Place, 4>;

  Place at(const Extent& extent);
  // Itself included.
  const List& overlapping(Place place) const { return overlaps_[place]; }
  bool overlap(Place a, Place b) const;
  std::size_t size() const { return overlaps_.size(); }

 private:
  std::map<Extent, Place> numbers_;
  std::vector<List> overlaps_;
};

}  // namespace ptxemu::allocator::checker
