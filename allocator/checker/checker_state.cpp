// The checker's abstract state: which locations hold which values at one point of a function.
#include "allocator/checker/checker_state.h"

#include <algorithm>

namespace ptxemu::allocator::checker {
namespace {

using Part = LocationFact::Part;

// Takes the facts about one value off the front.
std::span<const LocationFact> take(std::span<const LocationFact>& facts, Value value) {
  while (!facts.empty() && facts.front().value < value) facts = facts.subspan(1);
  std::size_t count = 0;
  while (count < facts.size() && facts[count].value == value) ++count;
  const std::span<const LocationFact> taken = facts.first(count);
  facts = facts.subspan(count);
  return taken;
}

}  // namespace

LocationFacts meet(const LocationFacts& a, const LocationFacts& b) {
  LocationFacts common;
  common.reserve(a.size());
  for (std::span<const LocationFact> rest_a = a, rest_b = b; !rest_a.empty();) {
    const std::span<const LocationFact> ours = take(rest_a, rest_a.front().value);
    const std::span<const LocationFact> theirs = take(rest_b, ours.front().value);
    if (theirs.empty()) continue;
    if (ours.front().location == anywhere) {
      common.insert(common.end(), theirs.begin(), theirs.end());
    } else if (theirs.front().location == anywhere) {
      common.insert(common.end(), ours.begin(), ours.end());
    } else {
      std::ranges::set_intersection(ours, theirs, std::back_inserter(common));
    }
  }
  return common;
}

void CheckerState::reset(const LocationFacts& facts) {
  for (const Value value : touched_) forget(value);
  touched_.clear();
  for (const LocationFact& fact : facts) add(fact);
}

void CheckerState::note_unwritten(Value value) {
  forget(value);
  add({value, anywhere});
}

LocationFacts CheckerState::about(std::span<const Value> values) const {
  LocationFacts facts;
  facts.reserve(values.size());
  for (const Value value : values) {
    const auto first = facts.insert(facts.end(), by_value_[value].begin(), by_value_[value].end());
    std::sort(first, facts.end());
  }
  return facts;
}

bool CheckerState::holds(LocationId location, Value value) const {
  return knows({value, location}) || knows({value, anywhere});
}

void CheckerState::apply(const Write& write) {
  forget(write.value);
  fill(write.location, {{write.value}});
}

void CheckerState::apply(const Rename& rename) {
  boost::container::small_vector<LocationFact, 16> inherited;
  for (const Alias& alias : rename.aliases) {
    if (!alias.from) {
      inherited.push_back({alias.to, anywhere});
      continue;
    }
    for (const LocationFact& fact : by_value_[*alias.from]) inherited.push_back({alias.to, fact.location, fact.part});
  }
  for (const Alias& alias : rename.aliases) forget(alias.to);
  for (const LocationFact& fact : inherited) add(fact);
}

void CheckerState::apply(const Overwrite& overwrite) { fill(overwrite.location, {}); }

void CheckerState::apply(const Clobber& call) {
  for (const LocationId location : call.overwritten) empty(location);
}

void CheckerState::apply(const CopyLocation& copy) { fill(copy.to, List(by_location_[copy.from])); }

void CheckerState::apply(const Swap& swap) {
  const List from_a = by_location_[swap.a];
  apply(CopyLocation{.to = swap.a, .from = swap.b});
  fill(swap.b, from_a);
}

// The destination loses what it held. Locations that overlap it keep their values, since no bit changes.
void CheckerState::apply(const Repack& repack) {
  if (repack.splits) {
    empty(repack.low);
    empty(repack.high);
    for (const LocationFact& fact : by_location_[repack.pair]) {
      add({fact.value, repack.low, Part::low});
      add({fact.value, repack.high, Part::high});
    }
    return;
  }
  empty(repack.pair);
  for (const LocationFact& fact : by_location_[repack.low]) {
    if (fact.part == Part::low && knows({fact.value, repack.high, Part::high})) add({fact.value, repack.pair});
  }
}

bool CheckerState::knows(const LocationFact& fact) const { return std::ranges::count(by_value_[fact.value], fact) > 0; }

void CheckerState::add(const LocationFact& fact) {
  touched_.push_back(fact.value);
  by_value_[fact.value].push_back(fact);
  if (fact.location != anywhere) by_location_[fact.location].push_back(fact);
}

void CheckerState::forget(Value value) {
  for (const LocationFact& fact : by_value_[value]) {
    if (fact.location != anywhere)
      by_location_[fact.location].erase(std::ranges::find(by_location_[fact.location], fact));
  }
  by_value_[value].clear();
}

void CheckerState::empty(LocationId location) {
  for (const LocationFact& fact : by_location_[location])
    by_value_[fact.value].erase(std::ranges::find(by_value_[fact.value], fact));
  by_location_[location].clear();
}

void CheckerState::fill(LocationId location, const List& contents) {
  for (const LocationId overlapped : locations_.overlapping(location)) empty(overlapped);
  for (const LocationFact& fact : contents) add({fact.value, location, fact.part});
}

}  // namespace ptxemu::allocator::checker
