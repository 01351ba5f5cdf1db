// Runs a load, store or atomic by the cheapest way that its addresses allow.
//
// An address with a tag is checked once for the block. Others are checked in one vector sweep against the op's reach.
// A warp that fails that too goes one thread at a time, and only that path raises faults.
#include <algorithm>
#include <bit>
#include <mutex>

#include "emulator/instructions/memory/address_scan.h"
#include "emulator/instructions/memory/warp_access.h"

namespace ptxemu::emulator {
namespace {

// A block's accesses come in a burst, too late for the host's prefetcher, but an op tends to keep its stride.
void prefetch_later_runs(const std::byte* host, RunOffsets offsets, std::uint32_t size, AccessMemo& memo) {
  constexpr std::uint32_t line = 64;
  const auto first = std::bit_cast<std::uintptr_t>(host + offsets.front());
  const std::uintptr_t stride =
      first - std::bit_cast<std::uintptr_t>(std::exchange(memo.latest, host + offsets.front()));
  const std::uintptr_t ahead = std::bit_cast<std::uintptr_t>(host) + 2 * stride;
  const std::uint32_t runs_per_line = std::max(1U, (line / 8) >> std::countr_zero(size));
  for (std::uint32_t within = 0; within < 8 * size; within += line) {
    for (std::size_t run = 0; run < offsets.size(); run += runs_per_line) {
      __builtin_prefetch(std::bit_cast<const void*>(ahead + within + offsets[run]));
    }
  }
}

// Prepares the memo for a tag's steps, if a mover serves them.
void learn_steps(Affine<std::uint32_t> address, const Coordinates& coordinates, const Mover& mover, AccessMemo& memo) {
  memo.per_x = address.per_x;
  memo.per_y = address.per_y;
  memo.offsets.clear();
  memo.same_in_all_warps = false;
  memo.move = nullptr;
  if (address.is_uniform()) memo.move = mover.uniform;
  if (address.is_uniform() || coordinates.last_x % 8 != 7 || address.per_y % mover.size != 0) return;
  memo.move = address.per_x == mover.size ? mover.consecutive : address.per_x == 0 ? mover.broadcast : nullptr;
  for (std::size_t warp = 0; memo.move != nullptr && warp < coordinates.x.size(); ++warp) {
    for (std::uint32_t lane = 0; lane < warp_size; lane += 8) {
      memo.offsets.push_back(address.per_x * coordinates.x[warp][lane] + address.per_y * coordinates.y[warp][lane]);
    }
  }
  // As when a block of narrow rows reads one row of a tile.
  if (mover.access != Access::load || memo.offsets.size() <= octets_per_row) return;
  memo.same_in_all_warps = std::equal(memo.offsets.begin() + octets_per_row, memo.offsets.end(), memo.offsets.begin());
  if (memo.same_in_all_warps) memo.offsets.resize(octets_per_row);
}

// Returns whether the lanes' addresses are all within the reach, and so it has run the op.
template <HostTarget Host>
bool run_by_scan(const Op& op, Machine& machine, const LaneSet& lanes) {
  const auto& settings = op.settings.as<AccessSettings>();
  const Mover& mover = *settings.mover;
  AccessMemo& memo = machine.access_memos[settings.reach];
  const Reach& reach = memo.reach;
  const Column low = machine.registers.source(op.sources[0]);
  const Word& high = machine.registers.word(op.sources[1]);
  const bool high_varies = (high.flags & Word::varying) != 0;
  if (!high_varies && high.tag.base != reach.high) return false;
  const Addresses addresses{low, high_varies ? std::optional(machine.registers.source(op.sources[1])) : std::nullopt,
                            lanes, mover.size};
  const Pattern pattern =
      scan<Host>(addresses, reach, mover.consecutive != nullptr && reach.space != isa::Space::local);
  if (pattern == Pattern::outside) return false;
  if (reach.space != isa::Space::global) {
    machine.count_traffic(reach.space, mover.access, std::uint64_t{mover.size} * lanes.thread_count(), settings.spill);
  }

  const RunMover move = pattern == Pattern::consecutive ? mover.consecutive : mover.broadcast;
  if (pattern == Pattern::scattered || move == nullptr) {
    mover.scattered(op, machine, lanes, reach);
    return true;
  }
  std::array<std::uint32_t, max_warps_per_block * octets_per_row> storage;
  const std::span offsets(storage.data(), lanes.warp_count() * octets_per_row);
  for (std::uint32_t warp = 0; warp < offsets.size() / octets_per_row; ++warp) {
    for (std::uint32_t run = 0; run < octets_per_row; ++run) {
      offsets[warp * octets_per_row + run] = low[warp][8 * run] - reach.low;
    }
  }
  if (reach.space == isa::Space::global) prefetch_later_runs(reach.host, offsets, mover.size, memo);
  move(op, machine.registers, reach.host, offsets);
  return true;
}

using Attempt = bool (*)(const Op&, Machine&, const LaneSet&);

// Moves the op's reach to the first of the lanes, and if that does not serve them all, splits them.
void run_beyond_reach(const Op& op, Machine& machine, const LaneSet& lanes, Attempt by_scan) {
  const auto& settings = op.settings.as<AccessSettings>();
  AccessMemo& memo = machine.access_memos[settings.reach];
  memo.move = nullptr;
  memo.reach = reach_around(op, machine, request_of(op, machine, lanes.first()));
  if (memo.reach.known && by_scan(op, machine, lanes)) return;
  if (lanes.warp_count() == 1) {
    return lanes.for_each_thread(
        [&](ThreadId thread) { settings.mover->alone(op, machine, request_of(op, machine, thread)); });
  }
  for (const std::uint32_t warp : lanes.warps()) {
    LaneSet one;
    one.add(warp, lanes[warp]);
    if (!memo.reach.known || !by_scan(op, machine, one)) run_beyond_reach(op, machine, one, by_scan);
  }
}

template <Attempt ByScan>
void run_weak(const Op& op, Machine& machine, const LaneSet& lanes) {
  if (machine.observation) announce_accesses(op, machine, lanes);
  const bool lasting = machine.access_memos[op.settings.as<AccessSettings>().reach].reach.lasting;
  if (!lasting || !ByScan(op, machine, lanes)) run_beyond_reach(op, machine, lanes, ByScan);
}

template <Attempt ByScan>
void run_strong(const Op& op, Machine& machine, const LaneSet& lanes) {
  const auto& settings = op.settings.as<AccessSettings>();
  std::unique_lock<std::mutex> lock;
  if (settings.space != isa::Space::shared) lock = std::unique_lock(machine.context.strong_accesses);
  if (settings.mover->access != Access::store) ++machine.polls;
  run_weak<ByScan>(op, machine, lanes);
}

[[gnu::noinline]] void run_and_learn(const Op& op, Machine& machine, const LaneSet& lanes) {
  const auto& settings = op.settings.as<AccessSettings>();
  const Affine address = machine.registers.word(op.sources[0]).tag;
  op.general(op, machine, lanes);
  AccessMemo& memo = machine.access_memos[settings.reach];
  if (memo.reach.lasting && memo.reach.space != isa::Space::local) {
    learn_steps(address, machine.registers.coordinates(), *settings.mover, memo);
  }
}

template <HostTarget Host>
void load_one_row(const Op& op, RegisterFile& file, std::byte* host, const AccessMemo& memo) {
  for (const Slot slot : op.results) file.overwrite(slot);
  memo.move(op, file, host, memo.offsets);
  for (const Slot slot : op.results) {
    const Row& first = file.row(0, slot);
    HostRows<Host>::write(file.repeat_row(slot), first, WholeWarp());
  }
}

template <HostTarget Host>
void run_by_tag(const Op& op, Machine& machine, const LaneSet& lanes) {
  RegisterFile& file = machine.registers;
  const Word& low = file.word_at(op.source_words[0]);
  const Word& high = file.word_at(op.source_words[1]);
  if ((low.flags & Word::untagged) != 0 || (high.flags & Word::varying) != 0 || !file.is_everyone(lanes) ||
      machine.observation) {
    return op.general(op, machine, lanes);
  }
  const auto& settings = op.settings.as<AccessSettings>();
  const std::uint32_t size = settings.mover->size;
  AccessMemo& memo = machine.access_memos[settings.reach];
  const Reach& reach = memo.reach;
  const std::uint32_t first = low.tag.base - reach.low;
  const std::uint32_t unlike =
      (low.tag.per_x ^ memo.per_x) | (low.tag.per_y ^ memo.per_y) | (high.tag.base ^ reach.high);
  if (memo.move == nullptr || (unlike | (first & (size - 1))) != 0 || std::uint64_t{first} + low.span > reach.last) {
    return run_and_learn(op, machine, lanes);
  }
  if (reach.space != isa::Space::global) {
    machine.count_traffic(reach.space, settings.mover->access, size * warp_size * file.warps(), settings.spill);
  } else if (!memo.offsets.empty()) {
    prefetch_later_runs(reach.host + first, memo.offsets, size, memo);
  }
  if (memo.same_in_all_warps) return copy_for<&load_one_row<Host>, Host>(op, file, reach.host + first, memo);
  memo.move(op, file, reach.host + first, memo.offsets);
}

}  // namespace

Handler access_handler(HostTarget host, bool strong) {
  return for_host(host, [&]<HostTarget Host>() {
    constexpr Attempt by_scan = copy_for<&run_by_scan<Host>, Host>;
    return strong ? &run_strong<by_scan> : &run_weak<by_scan>;
  });
}

Handler weak_access_shortcut(HostTarget host) {
  return for_host(host, []<HostTarget Host>() { return copy_for<&run_by_tag<Host>, Host>; });
}

}  // namespace ptxemu::emulator
