// Seeded random choices that are the same on every host, unlike the distributions of <random>.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace ptxemu::verify {

// SplitMix64.
class Rng {
 public:
  Rng(std::uint64_t seed, std::uint64_t key) : state_(mix(seed + step) ^ key * step) {}

  std::uint64_t next() { return mix(state_ += step); }
  std::uint64_t below(std::uint64_t count) { return next() % count; }
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(below(most - least + 1));
  }
  bool one_in(std::uint64_t count) { return below(count) == 0; }

  template <class Range>
  auto pick(const Range& choices) {
    return std::data(choices)[below(std::size(choices))];
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  static constexpr std::uint64_t step = 0x9e3779b97f4a7c15;

  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  std::uint64_t state_;
};

}  // namespace ptxemu::verify
