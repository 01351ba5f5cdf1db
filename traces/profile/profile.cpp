// The figures that follow from a profile's counts.
#include "traces/profile/profile.h"

#include <algorithm>
#include <numeric>

namespace ptxemu::traces {

Compression& Compression::operator+=(const Compression& other) {
  for (std::size_t kind = 0; kind < writes.size(); ++kind) writes[kind] += other.writes[kind];
  return *this;
}

std::uint64_t Compression::total() const { return std::reduce(writes.begin(), writes.end()); }

std::uint64_t Compression::bytes() const {
  return std::inner_product(writes.begin(), writes.end(), bytes_of_kind.begin(), std::uint64_t{0});
}

std::optional<double> Compression::ratio() const {
  if (total() == 0) return std::nullopt;
  return static_cast<double>(total() * bytes_of_kind.back()) / static_cast<double>(bytes());
}

Transfers& Transfers::operator+=(const Transfers& other) {
  instructions += other.instructions;
  bytes += other.bytes;
  sectors += other.sectors;
  return *this;
}

LoadsAndStores& LoadsAndStores::operator+=(const LoadsAndStores& other) {
  loads += other.loads;
  stores += other.stores;
  return *this;
}

LocalTraffic& LocalTraffic::operator+=(const LocalTraffic& other) {
  own += other.own;
  spills += other.spills;
  shared_spills += other.shared_spills;
  return *this;
}

Counts& Counts::operator+=(const Counts& other) {
  executions = std::max(executions, other.executions);
  live = std::max(live, other.live);
  pressure = std::max(pressure, other.pressure);
  warp_instructions += other.warp_instructions;
  lanes += other.lanes;
  accesses += other.accesses;
  uniform += other.uniform;
  dead_writes += other.dead_writes;
  conflicts += other.conflicts;
  spill_load_bytes += other.spill_load_bytes;
  spill_store_bytes += other.spill_store_bytes;
  own_local_bytes += other.own_local_bytes;
  return *this;
}

std::optional<double> Counts::active_lanes() const {
  if (warp_instructions == 0) return std::nullopt;
  return static_cast<double>(lanes) / static_cast<double>(warp_instructions);
}

double KernelProfile::mean_live() const {
  std::uint64_t sum = 0;
  for (std::size_t count = 0; count < live.size(); ++count) sum += count * live[count];
  return sum != 0 ? static_cast<double>(sum) / static_cast<double>(totals.warp_instructions) : 0;
}

}  // namespace ptxemu::traces
