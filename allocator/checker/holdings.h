// Which places hold which values at one point of a function.
#pragma once

#include <boost/container/small_vector.hpp>
#include <compare>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "allocator/checker/steps.h"

namespace ptxemu::allocator::checker {

// Where a value is until it is written: any place will do for it.
inline constexpr Place anywhere = std::numeric_limits<Place>::max();

struct Fact {
  enum class Part : std::uint8_t { whole, low, high };

  Value value = 0;
  Place place = anywhere;
  Part part = Part::whole;

  auto operator<=>(const Fact&) const = default;
};

using Facts = std::vector<Fact>;  // sorted

// What is true on both of two paths.
Facts meet(const Facts& a, const Facts& b);

// The facts are indexed both ways, so that a step costs only as much as it changes.
class Holdings {
 public:
  Holdings(const Places& places, std::size_t values) : places_(places), by_value_(values), by_place_(places.size()) {}

  void reset(const Facts& facts);
  void note_unwritten(Value value);
  // `values` is sorted.
  Facts about(std::span<const Value> values) const;
  bool holds(Place place, Value value) const;

  void apply(const Write& write);
  void apply(const Rename& rename);
  void apply(const Overwrite& overwrite);
  void apply(const Call& call);
  void apply(const Copy& copy);
  void apply(const Swap& swap);
  void apply(const Repack& repack);

 private:
  using List = boost::container::small_vector<Fact, 2>;

  bool knows(const Fact& fact) const;
  void add(const Fact& fact);
  void forget(Value value);
  void empty(Place place);
  void fill(Place place, const List& contents);

  const Places& places_;
  std::vector<List> by_value_;
  std::vector<List> by_place_;
  std::vector<Value> touched_;  // since the last reset
};

}  // namespace ptxemu::allocator::checker
