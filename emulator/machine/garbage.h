// The contents of storage that has not been written. It is never zeroed, since zeros would hide bugs.
#pragma once

#include <cstdint>
#include <span>

#include "emulator/machine/lanes.h"

namespace ptxemu::emulator {

// An endless seeded pattern. Each kind of storage takes its own stream of it.
class Garbage {
 public:
  enum class Stream : std::uint8_t { registers, predicates, shared, local, heap, idle_lanes };

  Garbage(std::uint64_t seed, Stream stream)
      : key_(static_cast<std::uint32_t>((seed * 8 + static_cast<std::uint64_t>(stream) + 1) * 0x9e3779b97f4a7c15 >>
                                        32)) {}

  std::uint32_t word(std::uint32_t index) const {
    const std::uint32_t mixed = (key_ + index) * 0x9e3779b1;
    return (mixed ^ mixed >> 15) * 0x85ebca6b;
  }

  // Fills `rows` with the pattern, starting at the pattern's row `first`.
  void fill(std::span<Row> rows, std::uint32_t first = 0) const {
    for (Row& row : rows) {
      for (std::uint32_t lane = 0; lane < warp_size; ++lane) row[lane] = word(first * warp_size + lane);
      ++first;
    }
  }

 private:
  std::uint32_t key_;
};

}  // namespace ptxemu::emulator
