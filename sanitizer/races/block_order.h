// Happens-before within one block: which accesses are ordered before each of its threads.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "emulator/machine/lanes.h"
#include "isa/facts.h"
#include "sanitizer/races/clock.h"

namespace ptxemu::sanitizer {

// Synchronising a whole block or a whole warp only advances an epoch. Vector clocks hold all other ordering, and in
// most kernels stay empty. A `now` argument is later than everything that the threads have done so far.
class BlockOrder {
 public:
  void start(std::uint64_t block, std::uint32_t warps);

  // All of the block's accesses before its epoch are ordered before all of its future ones. Likewise for a warp.
  Time epoch() const { return epoch_; }
  Time epoch_of(std::uint32_t warp) const { return warps_[warp].epoch; }
  const Clock& known_to(emulator::ThreadId thread) const { return warps_[thread.warp].known[thread.lane]; }
  Clock known_to_any(std::uint32_t warp, emulator::LaneMask lanes) const {
    Clock clock;
    warps_[warp].add_known(lanes, clock);
    return clock;
  }
  // Whether what thread `earlier` of `block` did at `time` happens before what this block's thread `later` does now.
  bool orders(std::uint64_t block, std::uint32_t earlier, Time time, std::uint32_t later) const {
    const emulator::ThreadId thread{later / isa::warp_size, later % isa::warp_size};
    if (block == block_) {
      if (earlier == later || time < epoch_) return true;
      if (earlier / isa::warp_size == thread.warp && time < epoch_of(thread.warp)) return true;
    }
    return time < known_to(thread).of(agent_of_thread(block, earlier));
  }
  bool has_fenced(std::uint32_t warp, emulator::LaneMask lanes) const { return (warps_[warp].fenced & lanes) != 0; }

  void sync_block(Time now);
  // `members` may include lanes that have exited.
  void sync_warp(std::uint32_t warp, emulator::LaneMask members, Time now);
  void fence(std::uint32_t warp, emulator::LaneMask lanes, const isa::MemoryFacts& facts, Time now);

  // These add to a clock what happens before the lanes: up to now, or up to their latest fence of at least `scope`.
  void release(std::uint32_t warp, emulator::LaneMask lanes, Clock& into, Time now) const;
  void release_fenced(std::uint32_t warp, emulator::LaneMask lanes, isa::Scope scope, Clock& into) const;
  // These join a clock into the lanes' clocks: at once, or at their next fence of at least `scope`.
  void acquire(std::uint32_t warp, emulator::LaneMask lanes, const Clock& clock);
  void observe(std::uint32_t warp, emulator::LaneMask lanes, isa::Scope scope, const Clock& clock);

 private:
  // A snapshot of what happens before a thread, in a form that is cheap to take.
  struct Past {
    Clock known;
    Time block_epoch = 0;
    Time warp_epoch = 0;
    Time own = 0;
  };
  struct Fences {
    Past released;
    Clock observed;
  };
  struct Warp {
    Time epoch = 0;
    emulator::LaneMask informed = 0;  // the lanes whose clocks are not empty
    emulator::LaneMask fenced = 0;
    emulator::Lanes<Clock> known;
    // Indexed by lane, and then by scope, starting from Scope::block.
    std::unique_ptr<emulator::Lanes<std::array<Fences, 3>>> fences;

    Fences& fences_of(std::uint32_t lane, isa::Scope scope);
    void add_known(emulator::LaneMask lanes, Clock& into) const;
    void set_known(emulator::LaneMask lanes, const Clock& clock);
  };
  // Caches the latest join, since most lanes of a warp compute the same one.
  struct Join {
    Clock a, b, both;
  };

  Agent agent_of(std::uint32_t warp, std::uint32_t lane = 0) const {
    return agent_of_thread(block_, emulator::ThreadId{warp, lane}.linear());
  }
  void join(Clock& into, const Clock& other);

  std::uint64_t block_ = 0;
  Time epoch_ = 0;
  std::vector<Warp> warps_;
  Join latest_;
};

}  // namespace ptxemu::sanitizer
