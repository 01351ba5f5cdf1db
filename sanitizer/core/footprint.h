// Compresses a warp's access into a few runs of neighbouring lanes. Working on runs is what makes the sanitizer fast.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "emulator/machine/host_target.h"
#include "emulator/machine/lanes.h"
#include "emulator/machine/observer.h"

namespace ptxemu::sanitizer {

// Memory is tracked in lines, with a bit for each byte.
inline constexpr std::uint32_t line_size = 64;
using ByteMask = std::uint64_t;

// A mask of `count` bits starting at bit `first`. `count` must be at least 1.
constexpr std::uint64_t bit_range(std::uint32_t first, std::uint32_t count) {
  return ~std::uint64_t{0} >> (64 - count) << first;
}

// Calls `visit(line, bytes)` for each line of a range.
template <class Visitor>
void for_each_line(std::uint64_t address, std::uint64_t size, Visitor visit) {
  while (size != 0) {
    const std::uint32_t first = address % line_size;
    const auto count = static_cast<std::uint32_t>(std::min<std::uint64_t>(size, line_size - first));
    visit(address / line_size, bit_range(first, count));
    address += count;
    size -= count;
  }
}

// Neighbouring lanes that access neighbouring bytes of one line, or all the same bytes.
struct LaneRun {
  std::uint64_t line = 0;
  ByteMask bytes = 0;
  std::uint32_t first_lane = 0;
  std::uint32_t lanes = 1;
  std::uint32_t step = 0;  // the distance between adjacent lanes' addresses; 0 if they are equal

  std::uint32_t first_byte() const { return std::countr_zero(bytes); }
  emulator::LaneMask mask() const { return static_cast<emulator::LaneMask>(bit_range(first_lane, lanes)); }

  // Calls `visit(address, size, lanes)` for each distinct address in the run.
  template <class Visitor>
  void for_each_place(Visitor visit) const {
    const std::uint64_t address = line * line_size + first_byte();
    if (step == 0) return visit(address, static_cast<std::uint32_t>(std::popcount(bytes)), mask());
    for (std::uint32_t i = 0; i < lanes; ++i)
      visit(address + std::uint64_t{i} * step, step, emulator::lane_bit[first_lane + i]);
  }
};

class Footprint {
 public:
  explicit Footprint(emulator::HostTarget host);

  // The runs are valid until the next call.
  std::span<const LaneRun> runs_of(const emulator::AccessEvent& event);

 private:
  std::size_t (*join_lanes_)(const emulator::AccessEvent& event, LaneRun* runs);
  std::vector<LaneRun> runs_;
};

}  // namespace ptxemu::sanitizer
