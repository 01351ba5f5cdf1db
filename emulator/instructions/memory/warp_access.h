// What the handlers of loads, stores and atomics share: finding where a whole warp's addresses lie.
//
// A warp takes the first of these that fits: four runs of eight consecutive or equal addresses; any addresses in one
// window; or one thread at a time, which alone raises faults.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "emulator/decode/lowering.h"
#include "emulator/machine/machine.h"

namespace ptxemu::emulator {

// The settings of a memory op. Its first two sources are the words of its base address.
struct AccessSettings {
  std::uint64_t offset = 0;
  // An address wraps at the width of its register.
  std::uint64_t address_mask = 0;
  std::uint32_t cache = 0;
  isa::Space space = isa::Space::generic;
  // It may race with other threads' accesses, and so may be part of a wait for them.
  bool strong = false;
  bool spill = false;
};

inline constexpr std::size_t first_data_source = 2;

// Takes the modifiers about ordering and caches, and returns whether they make the access strong.
bool take_ordering(Lowering& lowering);
void emit_access(Lowering& lowering, Handler handler, const Address& address, bool strong, Slots results,
                 const Slots& data);
// For a vector that is accessed in pieces: faults unless the whole of it is aligned and in bounds.
void emit_access_check(Lowering& lowering, const Address& address, std::uint32_t size, Access access);

// Holds the launch's lock for as long as an op may be accessing global memory strongly.
inline std::unique_lock<std::mutex> lock_if_strong(const AccessSettings& settings, Machine& machine) {
  if (!settings.strong || settings.space == isa::Space::shared) return {};
  return std::unique_lock(machine.context.strong_accesses);
}

// One run of a memory op whose threads each access Size bytes.
template <std::uint32_t Size, Access Kind>
class WarpAccess {
 public:
  WarpAccess(const Op& op, Machine& machine)
      : settings(op.settings.as<AccessSettings>()),
        machine_(machine),
        low_(machine.registers.column(op.sources[0])),
        high_(machine.registers.column(op.sources[1])),
        cache_(machine.access_caches[settings.cache]) {
    if (!cache_.window.lasting) cache_.window.size = 0;
  }

  std::uint64_t address_of(ThreadId thread) const {
    const std::uint64_t base = std::uint64_t{high_[thread.warp][thread.lane]} << 32 | low_[thread.warp][thread.lane];
    return (base + settings.offset) & settings.address_mask;
  }
  Request request_of(ThreadId thread) const { return {thread, settings.space, address_of(thread), Size, Kind}; }

  // Moves the window to the warp's first thread. False if that one is out of bounds, or the window is not for all.
  bool find_window(std::uint32_t warp, LaneMask mask) {
    const ThreadId first{warp, *SetBits(mask)};
    if (in_window(address_of(first))) return true;
    const auto found = machine_.memory.window_around(request_of(first), *machine_.frame, machine_.registers, true);
    if (found) cache_.window = *found;
    return found.has_value();
  }
  const Window& window() const { return cache_.window; }

  // For a whole warp: whether each octet's addresses are equal, or each's consecutive, whichever they were last time.
  bool find_runs(std::uint32_t warp, std::array<std::byte*, octets_per_row>& runs) {
    const std::uint32_t stride = cache_.broadcast ? 0 : Size;
    const Row& low = low_[warp];
    const Row& high = high_[warp];
    const Octet steps = Octet{0, 1, 2, 3, 4, 5, 6, 7} * stride;
    Octet differences{};
    for (std::uint32_t i = 0; i < octets_per_row; ++i) {
      differences |= ((octets(low)[i] - steps) ^ low[8 * i]) | (octets(high)[i] ^ high[0]);
    }
    if (any_bit(differences)) {
      cache_.broadcast = Kind == Access::load && !cache_.broadcast;
      return false;
    }
    const std::uint64_t span = 7 * stride + Size;
    bool inside = span <= window().size;
    for (std::uint32_t i = 0; i < octets_per_row; ++i) {
      const std::uint64_t address = address_of({warp, 8 * i});
      const std::uint64_t offset = address - window().start;
      // A low word that wraps inside a run only looks consecutive.
      inside &= (offset <= window().size - span) & (address % Size == 0) & (low[8 * i] <= low[8 * i + 7]);
      runs[i] = window().host + static_cast<std::uint32_t>(offset);
    }
    return inside;
  }
  bool runs_are_broadcasts() const { return cache_.broadcast; }

  // Each lane's offset in the window. False if one of the active lanes is outside it or misaligned.
  bool find_offsets(std::uint32_t warp, LaneMask mask, Row& offsets) const {
    const WordPair origin = to_words(window().start - settings.offset);
    const auto high_matters = static_cast<std::uint32_t>(settings.address_mask >> 32);
    const auto start = static_cast<std::uint32_t>(window().start);
    const std::uint32_t last = window().size - Size;
    const Row& low = low_[warp];
    const Row& high = high_[warp];
    std::uint32_t wrong = 0;
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      const std::uint32_t offset = low[lane] - origin.low;
      const std::uint32_t high_offset = high[lane] - origin.high - (low[lane] < origin.low ? 1 : 0);
      wrong |= ((high_offset & high_matters) | (offset > last ? ~0U : 0U) | ((start + offset) % Size)) &
               select_lane(mask, lane);
      offsets[lane] = offset;
    }
    return wrong == 0;
  }

  void count(LaneMask mask) const {
    machine_.count_traffic(window().space, Kind, std::uint64_t{Size} * std::popcount(mask), settings.spill);
  }

  const AccessSettings settings;

 private:
  static bool any_bit(const Octet& octet) {
    const auto quads = std::bit_cast<std::array<std::uint64_t, 4>>(octet);
    return (quads[0] | quads[1] | quads[2] | quads[3]) != 0;
  }
  bool in_window(std::uint64_t address) const {
    return Size <= window().size && address - window().start <= window().size - Size;
  }

  Machine& machine_;
  Column low_;
  Column high_;
  AccessCache& cache_;
};

}  // namespace ptxemu::emulator
