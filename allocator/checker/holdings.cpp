// Which places hold which values at one point of a function.
#include "allocator/checker/holdings.h"

#include <algorithm>

namespace ptxemu::allocator::checker {
namespace {

using Part = Fact::Part;

// Takes the facts about one value off the front.
std::span<const Fact> take(std::span<const Fact>& facts, Value value) {
  while (!facts.empty() && facts.front().value < value) facts = facts.subspan(1);
  std::size_t count = 0;
  while (count < facts.size() && facts[count].value == value) ++count;
  const std::span<const Fact> taken = facts.first(count);
  facts = facts.subspan(count);
  return taken;
}

}  // namespace

Facts meet(const Facts& a, const Facts& b) {
  Facts common;
  common.reserve(a.size());
  for (std::span<const Fact> rest_a = a, rest_b = b; !rest_a.empty();) {
    const std::span<const Fact> ours = take(rest_a, rest_a.front().value);
    const std::span<const Fact> theirs = take(rest_b, ours.front().value);
    if (theirs.empty()) continue;
    if (ours.front().place == anywhere) {
      common.insert(common.end(), theirs.begin(), theirs.end());
    } else if (theirs.front().place == anywhere) {
      common.insert(common.end(), ours.begin(), ours.end());
    } else {
      std::ranges::set_intersection(ours, theirs, std::back_inserter(common));
    }
  }
  return common;
}

void Holdings::reset(const Facts& facts) {
  for (const Value value : touched_) forget(value);
  touched_.clear();
  for (const Fact& fact : facts) add(fact);
}

void Holdings::note_unwritten(Value value) {
  forget(value);
  add({value, anywhere});
}

Facts Holdings::about(std::span<const Value> values) const {
  Facts facts;
  facts.reserve(values.size());
  for (const Value value : values) {
    const auto first = facts.insert(facts.end(), by_value_[value].begin(), by_value_[value].end());
    std::sort(first, facts.end());
  }
  return facts;
}

bool Holdings::holds(Place place, Value value) const { return knows({value, place}) || knows({value, anywhere}); }

void Holdings::apply(const Write& write) {
  forget(write.value);
  fill(write.place, {{write.value}});
}

void Holdings::apply(const Rename& rename) {
  boost::container::small_vector<Fact, 16> inherited;
  for (const Alias& alias : rename.aliases) {
    if (!alias.from) {
      inherited.push_back({alias.to, anywhere});
      continue;
    }
    for (const Fact& fact : by_value_[*alias.from]) inherited.push_back({alias.to, fact.place, fact.part});
  }
  for (const Alias& alias : rename.aliases) forget(alias.to);
  for (const Fact& fact : inherited) add(fact);
}

void Holdings::apply(const Overwrite& overwrite) { fill(overwrite.place, {}); }

void Holdings::apply(const Call& call) {
  for (const Place place : call.overwritten) empty(place);
}

void Holdings::apply(const Copy& copy) { fill(copy.to, List(by_place_[copy.from])); }

void Holdings::apply(const Swap& swap) {
  const List from_a = by_place_[swap.a];
  apply(Copy{.to = swap.a, .from = swap.b});
  fill(swap.b, from_a);
}

// The names that are written lose what they held, which matters where they do not overlap.
void Holdings::apply(const Repack& repack) {
  if (repack.splits) {
    empty(repack.low);
    empty(repack.high);
    for (const Fact& fact : by_place_[repack.pair]) {
      add({fact.value, repack.low, Part::low});
      add({fact.value, repack.high, Part::high});
    }
    return;
  }
  empty(repack.pair);
  for (const Fact& fact : by_place_[repack.low]) {
    if (fact.part == Part::low && knows({fact.value, repack.high, Part::high})) add({fact.value, repack.pair});
  }
}

bool Holdings::knows(const Fact& fact) const { return std::ranges::count(by_value_[fact.value], fact) > 0; }

void Holdings::add(const Fact& fact) {
  touched_.push_back(fact.value);
  by_value_[fact.value].push_back(fact);
  if (fact.place != anywhere) by_place_[fact.place].push_back(fact);
}

void Holdings::forget(Value value) {
  for (const Fact& fact : by_value_[value]) {
    if (fact.place != anywhere) by_place_[fact.place].erase(std::ranges::find(by_place_[fact.place], fact));
  }
  by_value_[value].clear();
}

void Holdings::empty(Place place) {
  for (const Fact& fact : by_place_[place]) by_value_[fact.value].erase(std::ranges::find(by_value_[fact.value], fact));
  by_place_[place].clear();
}

void Holdings::fill(Place place, const List& contents) {
  for (const Place overlapped : places_.overlapping(place)) empty(overlapped);
  for (const Fact& fact : contents) add({fact.value, place, fact.part});
}

}  // namespace ptxemu::allocator::checker
