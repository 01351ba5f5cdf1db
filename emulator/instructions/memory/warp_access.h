// What the handlers of loads, stores and atomics share: finding where a whole warp's addresses lie.
//
// A warp whose addresses are all within the op's reach goes ahead without further checks. Any other goes one thread
// at a time, and only that path raises faults.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "emulator/decode/lowering.h"
#include "emulator/instructions/memory/address_scan.h"
#include "emulator/machine/machine.h"

namespace ptxemu::emulator {

// The settings of a memory op. Its first two sources are the words of its base address.
struct AccessSettings {
  std::uint64_t offset = 0;
  // An address wraps at the width of its register.
  std::uint64_t address_mask = 0;
  std::uint32_t reach = 0;  // into Machine::reaches
  isa::Space space = isa::Space::generic;
  // It may race with other threads' accesses, and so may be part of a wait for them.
  bool strong = false;
  bool spill = false;
  bool cluster_wide = false;
};

inline constexpr std::size_t first_data_source = 2;

// Takes the modifiers about ordering and caches, and returns whether they make the access strong.
bool take_ordering(Lowering& lowering);
void emit_access(Lowering& lowering, Handler handler, const Address& address, bool strong, Slots results,
                 const Slots& data);
// For a vector that is accessed in pieces: faults unless the whole of it is aligned and in bounds.
void emit_access_check(Lowering& lowering, const Address& address, std::uint32_t size, Access access);

// One thread's access by a memory op.
Request request_of(const Op& op, Machine& machine, ThreadId thread, std::uint32_t size, Access access);
// Tells the observers of all that it is about to access.
void announce_accesses(const Op& op, Machine& machine, const LaneSet& lanes, std::uint32_t size, Access access);
// The op's reach around one thread's address; not known if that address is bad, or good for that thread alone.
Reach reach_around(const Op& op, Machine& machine, const Request& request);

// A block's own accesses come in a burst, too late for the host's prefetcher. Later blocks' often follow on from them.
inline void prefetch(const std::byte* accessed, std::uintptr_t distance, std::uint32_t size) {
  for (std::uint32_t line = 0; line < size; line += 64) {
    __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(accessed) + distance + line));
  }
}

// Runs a memory op whose threads each access Size bytes. For each warp it calls either
// `together(warp, mask, pattern, low, reach)`, where `low` is the address register's low word, or `alone(request)`
// for each thread.
template <std::uint32_t Size, Access Kind, HostTarget Host, class Together, class Alone>
void access_by_warp(const Op& op, Machine& machine, const LaneSet& lanes, Together together, Alone alone) {
  const auto settings = op.settings.as<AccessSettings>();
  if (machine.observation) announce_accesses(op, machine, lanes, Size, Kind);
  std::unique_lock<std::mutex> lock;
  if (settings.strong) {
    if (settings.space != isa::Space::shared) lock = std::unique_lock(machine.context.strong_accesses);
    if (Kind != Access::store) ++machine.polls;
  }
  const Column low = machine.registers.column(op.sources[0]);
  const Column high = machine.registers.column(op.sources[1]);
  const std::uint32_t block_span = machine.context.launch.block.x * Size;
  Reach& remembered = machine.reaches[settings.reach];
  remembered.known = remembered.lasting;

  // Runs the warps from `first` to `end`, if they are within reach. It calls nothing, so that all stays in registers.
  const auto run_together = [&](std::uint32_t first, std::uint32_t end, auto mask) {
    const Reach reach = remembered;
    const Pattern pattern = reach.known ? scan<Size, Host>({low, high, first, end, mask}, reach) : Pattern::outside;
    if (pattern == Pattern::outside) return false;
    // A loop for each of the usual cases, so that nothing is decided again for each warp.
    const auto each_warp = [&](Pattern known) {
      for (std::uint32_t warp = first; warp < end; ++warp) together(warp, mask, known, low[warp], reach);
    };
    if (!std::same_as<decltype(mask), WholeWarp> || reach.space == isa::Space::local || pattern == Pattern::scattered) {
      each_warp(pattern);
    } else if (pattern == Pattern::broadcast) {
      each_warp(Pattern::broadcast);
    } else {
      each_warp(Pattern::consecutive);
    }
    if (reach.space == isa::Space::global && pattern == Pattern::consecutive) {
      for (std::uint32_t warp = first; warp < end; ++warp) {
        prefetch(reach.host + (low[warp][0] - reach.low), 2 * block_span, warp_size * Size);
      }
    }
    machine.count_traffic(reach.space, Kind, Size * (end - first) * std::popcount(LaneMask{mask}), settings.spill);
    return true;
  };

  if (lanes.is_dense() && run_together(0, lanes.warp_count(), WholeWarp())) return;
  for (const std::uint32_t warp : lanes.warps()) {
    for (bool moved = false; !run_together(warp, warp + 1, lanes[warp]); moved = true) {
      if (moved) {
        for (const std::uint32_t lane : SetBits(lanes[warp])) alone(request_of(op, machine, {warp, lane}, Size, Kind));
        break;
      }
      remembered = reach_around(op, machine, request_of(op, machine, {warp, *SetBits(lanes[warp])}, Size, Kind));
    }
  }
}

// The copy of `Handlers::run<Host>` for this host.
template <class Handlers>
Handler access_handler(const Lowering& lowering) {
  if (lowering.host() == HostTarget::avx2) return &Copies<&Handlers::template run<HostTarget::avx2>>::avx2;
  return &Handlers::template run<HostTarget::portable>;
}

}  // namespace ptxemu::emulator
