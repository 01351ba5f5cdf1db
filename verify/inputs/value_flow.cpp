#include "verify/inputs/value_flow.h"

#include <algorithm>
#include <ranges>

namespace ptxemu::verify {
namespace {

constexpr std::size_t most_landmarks = 32;
// Compiled code needs only a few passes. Stopping early only makes the trials less varied.
constexpr int most_passes = 32;

// Sets `fact` if it is unset, and returns whether it changed.
template <class T>
bool learn(T& fact, const T& value) {
  if (fact || !value) return false;
  fact = value;
  return true;
}

}  // namespace

ValueFlow::Value ValueFlow::add() {
  facts_.emplace_back();
  return static_cast<Value>(facts_.size() - 1);
}

void ValueFlow::sum(Value to, Value first, Value second) {
  edges_.push_back({Edge::Kind::first_addend, to, first, second});
  edges_.push_back({Edge::Kind::second_addend, to, second, first});
}

void ValueFlow::add_landmark(Value value, std::uint64_t constant) {
  std::vector<std::uint64_t>& known = facts_[value].landmarks;
  if (known.size() < most_landmarks && std::ranges::count(known, constant) == 0) known.push_back(constant);
}

void ValueFlow::spread() {
  for (int pass = 0, news = 1; pass < most_passes && news > 0; ++pass) {
    news = 0;
    for (const Edge& edge : edges_) news += spread_forward(edge) ? 1 : 0;
  }
  for (int pass = 0, news = 1; pass < most_passes && news > 0; ++pass) {
    news = 0;
    for (const Edge& edge : std::views::reverse(edges_)) news += spread_backward(edge) ? 1 : 0;
  }
}

bool ValueFlow::spread_forward(const Edge& edge) {
  if (edge.kind == Edge::Kind::compute) return false;
  Facts& to = facts_[edge.to];
  const Facts& from = facts_[edge.from];
  bool news = edge.kind != Edge::Kind::resize && from.looks > to.looks;
  if (news) to.looks = from.looks;
  if (edge.kind > Edge::Kind::resize) return news;
  news |= learn(to.made_as, from.made_as);
  news |= learn(to.block_axis, from.block_axis);
  return news;
}

bool ValueFlow::carries_pointer(const Edge& edge) const {
  if (edge.kind != Edge::Kind::first_addend && edge.kind != Edge::Kind::second_addend) {
    return edge.kind == Edge::Kind::copy;
  }
  const Pointerlike own = facts_[edge.from].looks;
  const Pointerlike other = facts_[edge.other_addend].looks;
  return own > other || (own == other && own != Pointerlike::no && edge.kind == Edge::Kind::first_addend);
}

bool ValueFlow::spread_backward(const Edge& edge) {
  if (edge.to == edge.from) return false;
  const Facts& to = facts_[edge.to];
  Facts& from = facts_[edge.from];
  bool news = learn(carries_pointer(edge) ? from.pointer : from.index, to.pointer);
  news |= learn(from.index, to.index);
  if (edge.kind > Edge::Kind::resize) return news;
  news |= learn(from.integer, to.integer);
  news |= learn(from.used_as, to.used_as);
  const std::size_t landmarks = from.landmarks.size();
  for (const std::uint64_t constant : to.landmarks) add_landmark(edge.from, constant);
  return news || from.landmarks.size() > landmarks;
}

}  // namespace ptxemu::verify
