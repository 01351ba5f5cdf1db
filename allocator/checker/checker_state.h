// The checker's abstract state: which locations hold which values at one point of a function.
#pragma once

#include <boost/container/small_vector.hpp>
#include <compare>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "allocator/checker/program.h"

namespace ptxemu::allocator::checker {

// The location of a value that has not been written: every location counts as holding it.
inline constexpr LocationId anywhere = std::numeric_limits<LocationId>::max();

struct LocationFact {
  enum class Part : std::uint8_t { whole, low, high };

  Value value = 0;
  LocationId location = anywhere;
  Part part = Part::whole;

  auto operator<=>(const LocationFact&) const = default;
};

using LocationFacts = std::vector<LocationFact>;  // sorted

// What is true on both of two paths.
LocationFacts meet(const LocationFacts& a, const LocationFacts& b);

// The facts are indexed by value and by location, so that an operation costs only as much as it changes.
class CheckerState {
 public:
  CheckerState(const LocationTable& locations, std::size_t values)
      : locations_(locations), by_value_(values), by_location_(locations.size()) {}

  void reset(const LocationFacts& facts);
  void note_unwritten(Value value);
  // `values` is sorted.
  LocationFacts about(std::span<const Value> values) const;
  bool holds(LocationId location, Value value) const;

  void apply(const Write& write);
  void apply(const Rename& rename);
  void apply(const Overwrite& overwrite);
  void apply(const Clobber& call);
  void apply(const CopyLocation& copy);
  void apply(const Swap& swap);
  void apply(const Repack& repack);

 private:
  using List = boost::container::small_vector<LocationFact, 2>;

  bool knows(const LocationFact& fact) const;
  void add(const LocationFact& fact);
  void forget(Value value);
  void empty(LocationId location);
  void fill(LocationId location, const List& contents);

  const LocationTable& locations_;
  std::vector<List> by_value_;
  std::vector<List> by_location_;
  std::vector<Value> touched_;  // since the last reset
};

}  // namespace ptxemu::allocator::checker
