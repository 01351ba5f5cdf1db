// Runs a load, store or atomic in the cheapest way that its addresses allow.
//
// A tagged address is checked once for the block. Other addresses are checked against the op's checked range in one
// vector pass. A warp that fails that too runs one thread at a time, and only that path raises faults.
#include <algorithm>
#include <bit>
#include <mutex>

#include "emulator/instructions/memory/address_scan.h"
#include "emulator/instructions/memory/warp_access.h"

namespace ptxemu::emulator {
namespace {

// A block's accesses come in a burst, too late for the host's prefetcher. But an op tends to keep its stride between
// executions, so this prefetches two strides ahead.
void prefetch_later_runs(const std::byte* host, RunOffsets offsets, std::uint32_t size, InlineCache& cache) {
  constexpr std::uint32_t line = 64;
  const auto first = std::bit_cast<std::uintptr_t>(host + offsets.front());
  const std::uintptr_t stride =
      first - std::bit_cast<std::uintptr_t>(std::exchange(cache.latest, host + offsets.front()));
  const std::uintptr_t ahead = std::bit_cast<std::uintptr_t>(host) + 2 * stride;
  const std::uint32_t runs_per_line = std::max(1U, (line / 8) >> std::countr_zero(size));
  for (std::uint32_t within = 0; within < 8 * size; within += line) {
    for (std::size_t run = 0; run < offsets.size(); run += runs_per_line) {
      __builtin_prefetch(std::bit_cast<const void*>(ahead + within + offsets[run]));
    }
  }
}

// Sets up the inline cache for a tag's steps, if the mover has a function for them.
void learn_steps(Affine<std::uint32_t> address, const Coordinates& coordinates, const Mover& mover,
                 InlineCache& cache) {
  cache.per_x = address.per_x;
  cache.per_y = address.per_y;
  cache.offsets.clear();
  cache.same_in_all_warps = false;
  cache.move = nullptr;
  if (address.is_uniform()) cache.move = mover.uniform;
  if (address.is_uniform() || coordinates.last_x % 8 != 7 || address.per_y % mover.size != 0) return;
  cache.move = address.per_x == mover.size ? mover.consecutive : address.per_x == 0 ? mover.broadcast : nullptr;
  for (std::size_t warp = 0; cache.move != nullptr && warp < coordinates.x.size(); ++warp) {
    for (std::uint32_t lane = 0; lane < warp_size; lane += 8) {
      cache.offsets.push_back(address.per_x * coordinates.x[warp][lane] + address.per_y * coordinates.y[warp][lane]);
    }
  }
  // All warps may read the same addresses, as when a block of narrow rows reads one row of a tile.
  if (mover.access != Access::load || cache.offsets.size() <= octets_per_row) return;
  cache.same_in_all_warps =
      std::equal(cache.offsets.begin() + octets_per_row, cache.offsets.end(), cache.offsets.begin());
  if (cache.same_in_all_warps) cache.offsets.resize(octets_per_row);
}

// Runs the op and returns true if all lanes' addresses are within the checked range.
template <HostTarget Host>
bool run_by_scan(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto& settings = op.settings.as<AccessSettings>();
  const Mover& mover = *settings.mover;
  InlineCache& cache = block.inline_caches[settings.cache];
  const CheckedRange& range = cache.range;
  const Column low = block.registers.source(op.sources[0]);
  const RegisterState& high = block.registers.state_of(op.sources[1]);
  const bool high_varies = (high.flags & RegisterState::varying) != 0;
  if (!high_varies && high.tag.base != range.high) return false;
  const Addresses addresses{low, high_varies ? std::optional(block.registers.source(op.sources[1])) : std::nullopt,
                            lanes, mover.size};
  const Pattern pattern =
      scan<Host>(addresses, range, mover.consecutive != nullptr && range.space != isa::Space::local);
  if (pattern == Pattern::outside) return false;
  if (range.space != isa::Space::global) {
    block.count_traffic(range.space, mover.access, std::uint64_t{mover.size} * lanes.thread_count(), settings.spill);
  }

  const RunMover move = pattern == Pattern::consecutive ? mover.consecutive : mover.broadcast;
  if (pattern == Pattern::scattered || move == nullptr) {
    mover.scattered(op, block, lanes, range);
    return true;
  }
  std::array<std::uint32_t, max_warps_per_block * octets_per_row> storage;
  const std::span offsets(storage.data(), lanes.warp_count() * octets_per_row);
  for (std::uint32_t warp = 0; warp < offsets.size() / octets_per_row; ++warp) {
    for (std::uint32_t run = 0; run < octets_per_row; ++run) {
      offsets[warp * octets_per_row + run] = low[warp][8 * run] - range.low;
    }
  }
  if (range.space == isa::Space::global) prefetch_later_runs(range.host, offsets, mover.size, cache);
  move(op, block.registers, range.host, offsets);
  return true;
}

using Attempt = bool (*)(const Op&, BlockState&, const LaneSet&);

// Moves the op's checked range to the first lane's address. If that does not cover all lanes, it splits them by warp,
// and then by thread.
void run_outside_range(const Op& op, BlockState& block, const LaneSet& lanes, Attempt by_scan) {
  const auto& settings = op.settings.as<AccessSettings>();
  InlineCache& cache = block.inline_caches[settings.cache];
  cache.move = nullptr;
  cache.range = range_around(op, block, request_of(op, block, lanes.first()));
  if (cache.range.known && by_scan(op, block, lanes)) return;
  if (lanes.warp_count() == 1) {
    return lanes.for_each_thread(
        [&](ThreadId thread) { settings.mover->alone(op, block, request_of(op, block, thread)); });
  }
  for (const std::uint32_t warp : lanes.warps()) {
    LaneSet one;
    one.add(warp, lanes[warp]);
    if (!cache.range.known || !by_scan(op, block, one)) run_outside_range(op, block, one, by_scan);
  }
}

template <Attempt ByScan>
void run_weak(const Op& op, BlockState& block, const LaneSet& lanes) {
  if (block.observation) announce_accesses(op, block, lanes);
  const bool lasting = block.inline_caches[op.settings.as<AccessSettings>().cache].range.lasting;
  if (!lasting || !ByScan(op, block, lanes)) run_outside_range(op, block, lanes, ByScan);
}

template <Attempt ByScan>
void run_strong(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto& settings = op.settings.as<AccessSettings>();
  std::unique_lock<std::mutex> lock;
  if (settings.space != isa::Space::shared) lock = std::unique_lock(block.context.strong_accesses);
  if (settings.mover->access != Access::store) ++block.polls;
  run_weak<ByScan>(op, block, lanes);
}

[[gnu::noinline]] void run_and_learn(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto& settings = op.settings.as<AccessSettings>();
  const Affine address = block.registers.state_of(op.sources[0]).tag;
  op.slow_path(op, block, lanes);
  InlineCache& cache = block.inline_caches[settings.cache];
  if (cache.range.lasting && cache.range.space != isa::Space::local) {
    learn_steps(address, block.registers.coordinates(), *settings.mover, cache);
  }
}

template <HostTarget Host>
void load_one_row(const Op& op, RegisterFile& file, std::byte* host, const InlineCache& cache) {
  for (const Slot slot : op.results) file.overwrite(slot);
  cache.move(op, file, host, cache.offsets);
  for (const Slot slot : op.results) {
    const Row& first = file.row(0, slot);
    HostRows<Host>::write(file.repeat_row(slot), first, WholeWarp());
  }
}

template <HostTarget Host>
void run_by_tag(const Op& op, BlockState& block, const LaneSet& lanes) {
  RegisterFile& file = block.registers;
  const RegisterState& low = file.state_at(op.source_states[0]);
  const RegisterState& high = file.state_at(op.source_states[1]);
  if ((low.flags & RegisterState::untagged) != 0 || (high.flags & RegisterState::varying) != 0 ||
      !file.is_everyone(lanes) || block.observation) {
    return op.slow_path(op, block, lanes);
  }
  const auto& settings = op.settings.as<AccessSettings>();
  const std::uint32_t size = settings.mover->size;
  InlineCache& cache = block.inline_caches[settings.cache];
  const CheckedRange& range = cache.range;
  const std::uint32_t first = low.tag.base - range.low;
  const std::uint32_t unlike =
      (low.tag.per_x ^ cache.per_x) | (low.tag.per_y ^ cache.per_y) | (high.tag.base ^ range.high);
  if (cache.move == nullptr || (unlike | (first & (size - 1))) != 0 || std::uint64_t{first} + low.span > range.last) {
    return run_and_learn(op, block, lanes);
  }
  if (range.space != isa::Space::global) {
    block.count_traffic(range.space, settings.mover->access, size * warp_size * file.warps(), settings.spill);
  } else if (!cache.offsets.empty()) {
    prefetch_later_runs(range.host + first, cache.offsets, size, cache);
  }
  if (cache.same_in_all_warps) return copy_for<&load_one_row<Host>, Host>(op, file, range.host + first, cache);
  cache.move(op, file, range.host + first, cache.offsets);
}

}  // namespace

Handler access_handler(HostTarget host, bool strong) {
  return for_host(host, [&]<HostTarget Host>() {
    constexpr Attempt by_scan = copy_for<&run_by_scan<Host>, Host>;
    return strong ? &run_strong<by_scan> : &run_weak<by_scan>;
  });
}

Handler weak_access_fast_path(HostTarget host) {
  return for_host(host, []<HostTarget Host>() { return copy_for<&run_by_tag<Host>, Host>; });
}

}  // namespace ptxemu::emulator
