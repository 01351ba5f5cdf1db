// Values that share a register, and the histograms of all values.
#include "traces/profile/values.h"

#include <functional>
#include <limits>
#include <numeric>

namespace ptxemu::traces {

ValueTally::ValueTally(std::size_t instructions, std::uint32_t largest_cache)
    : too_old_(std::uint64_t{largest_cache} + 1), by_age_(too_old_ + 1), dead_writes_(instructions) {}

void ValueTally::add(const ValueTally& other) {
  for (std::size_t age = 0; age < by_age_.size(); ++age) {
    by_age_[age].reads += other.by_age_[age].reads;
    by_age_[age].last_reads += other.by_age_[age].last_reads;
    by_age_[age].ends += other.by_age_[age].ends;
  }
  std::ranges::transform(dead_writes_, other.dead_writes_, dead_writes_.begin(), std::plus());
  for (std::size_t reads = 0; reads < read_values_.size(); ++reads) {
    std::ranges::transform(read_values_[reads], other.read_values_[reads], read_values_[reads].begin(), std::plus());
  }
}

ValueUse ValueTally::summary() const {
  ValueUse use{.reads = {{.least = 0, .values = std::reduce(dead_writes_.begin(), dead_writes_.end())}}};
  for (std::uint64_t reads = 1; reads <= many_reads; ++reads) {
    use.reads.push_back({reads, std::reduce(read_values_[reads].begin(), read_values_[reads].end())});
  }
  for (std::uint64_t least = 1; least <= long_life; least += least < 4 ? 1 : least) {
    Bin& bin = use.lifetimes.emplace_back(Bin{.least = least});
    for (const auto& by_lifetime : read_values_) bin.values += by_lifetime[bin_of(least)];
    if (least <= 3) use.read_once_within_3 += read_values_[1][bin_of(least)];
  }
  for (CacheGain gain; gain.entries < too_old_; ++gain.entries) {
    gain.reads += by_age_[gain.entries].reads;
    gain.writes += by_age_[gain.entries].ends;
    gain.live_writes += by_age_[gain.entries].last_reads;
    use.caches.push_back(gain);
  }
  return use;
}

std::uint64_t WarpValues::read_several(std::uint32_t reg, emulator::LaneMask mask, std::uint64_t step) {
  auto& [newest, older_lanes] = newest_[reg];
  std::uint64_t oldest = (newest.lanes & mask) != 0 ? note_read(newest, step) : 0;
  if ((older_lanes & mask) != 0) {
    for (Value& value : older_[reg]) {
      if ((value.lanes & mask) != 0) oldest = std::max(oldest, note_read(value, step));
    }
  }
  // What was never written is in no cache.
  return oldest != 0 ? oldest : std::numeric_limits<std::uint64_t>::max();
}

void WarpValues::overwrite_in_part(std::uint32_t reg, emulator::LaneMask mask, ValueTally& tally) {
  auto& [newest, older_lanes] = newest_[reg];
  std::vector<Value>& older = older_[reg];
  if (newest.lanes != 0) older.push_back(newest);
  older_lanes = (older_lanes | newest.lanes) & ~mask;
  for (Value& value : older) {
    value.lanes &= ~mask;
    if (value.lanes == 0) tally.count_end(value, age_of(value));
  }
  std::erase_if(older, [](const Value& value) { return value.lanes == 0; });
}

void WarpValues::end(ValueTally& tally) {
  for (std::uint32_t reg = 0; reg < newest_.size(); ++reg) {
    Newest& newest = newest_[reg];
    if (newest.older_lanes != 0) {
      overwrite_in_part(reg, emulator::all_lanes, tally);
    } else if (newest.value.lanes != 0) {
      tally.count_end(newest.value, age_of(newest.value));
    }
    newest.value.lanes = 0;
  }
}

}  // namespace ptxemu::traces
