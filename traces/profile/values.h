// Follows each value from its write to its end: its reads, its lifetime, and its stay in a register-file cache.
//
// The cache holds a warp's last k writes. A value's age is the number of writes since it was written, its own
// included. The value is in the cache if its age is at most k, so one count serves every k.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "emulator/machine/lanes.h"
#include "traces/profile/profile.h"

namespace ptxemu::traces {

// One write of one register by one warp.
struct Value {
  emulator::LaneMask lanes = 0;  // the lanes that still hold it
  std::uint32_t writer = 0;      // the instruction
  std::uint64_t earlier_writes = 0;
  std::uint64_t written_at = 0;
  std::uint64_t reads = 0;
  std::uint64_t last_read_at = 0;
  std::uint64_t age_at_last_read = 0;
};

// The histograms that all of a kernel's warps add their values to.
class ValueTally {
 public:
  ValueTally(std::size_t instructions, std::uint32_t largest_cache);

  void count_read(std::uint64_t age) { ++by_age_[std::min(age, too_old_)].reads; }
  void count_end(const Value& value, std::uint64_t age) {
    ++by_age_[std::min(age, too_old_)].ends;
    ++by_age_[std::min(value.age_at_last_read, too_old_)].last_reads;
    if (value.reads == 0) {
      ++dead_writes_[value.writer];
    } else {
      ++read_values_[std::min(value.reads, many_reads)][bin_of(value.last_read_at - value.written_at)];
    }
  }

  // The other must have been made with the same arguments.
  void add(const ValueTally& other);

  std::uint64_t dead_writes(std::size_t instruction) const { return dead_writes_[instruction]; }
  ValueUse summary() const;

 private:
  static constexpr std::uint64_t many_reads = 8;
  static constexpr std::uint64_t long_life = 1024;
  static constexpr std::size_t lifetime_bins = std::bit_width(long_life) + 1;

  // The bins start at 1, 2, 3, and then at each power of two.
  static std::size_t bin_of(std::uint64_t lifetime) {
    return std::bit_width(std::min(lifetime, long_life)) - (lifetime < 3 ? 1 : 0);
  }

  struct AtAge {
    std::uint64_t reads = 0;
    std::uint64_t last_reads = 0;  // a value that is never read counts at age 0
    std::uint64_t ends = 0;
  };

  std::uint64_t too_old_;
  std::vector<AtAge> by_age_;
  std::vector<std::uint64_t> dead_writes_;
  std::array<std::array<std::uint64_t, lifetime_bins>, many_reads + 1> read_values_{};  // by reads, then lifetime
};

// The values in one warp's registers. A write to some lanes leaves the old values in the others.
class WarpValues {
 public:
  explicit WarpValues(std::uint32_t registers) : newest_(registers), older_(registers) {}

  void read(std::uint32_t reg, emulator::LaneMask mask, std::uint64_t step, ValueTally& tally) {
    Value& value = newest_[reg].value;
    tally.count_read((mask & ~value.lanes) == 0 ? note_read(value, step) : read_several(reg, mask, step));
  }

  void write(std::uint32_t reg, emulator::LaneMask mask, std::uint64_t step, std::uint32_t writer, ValueTally& tally) {
    auto& [value, older_lanes] = newest_[reg];
    if (((value.lanes & ~mask) | (older_lanes & mask)) != 0) {
      overwrite_in_part(reg, mask, tally);
    } else if (value.lanes != 0) {
      tally.count_end(value, age_of(value));
    }
    value = {.lanes = mask, .writer = writer, .earlier_writes = writes_++, .written_at = step};
  }

  // Ends all values, so that the object can serve another warp.
  void end(ValueTally& tally);

 private:
  struct Newest {
    Value value;
    emulator::LaneMask older_lanes = 0;
  };

  std::uint64_t age_of(const Value& value) const { return writes_ - value.earlier_writes; }
  std::uint64_t note_read(Value& value, std::uint64_t step) const {
    ++value.reads;
    value.last_read_at = step;
    return value.age_at_last_read = age_of(value);
  }
  // Reads all the values that the lanes hold, and returns the age of the oldest.
  std::uint64_t read_several(std::uint32_t reg, emulator::LaneMask mask, std::uint64_t step);
  void overwrite_in_part(std::uint32_t reg, emulator::LaneMask mask, ValueTally& tally);

  // By register. No two of a register's values share a lane.
  std::vector<Newest> newest_;
  std::vector<std::vector<Value>> older_;
  std::uint64_t writes_ = 0;
};

}  // namespace ptxemu::traces
