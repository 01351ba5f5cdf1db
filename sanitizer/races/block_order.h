// What each of a block's threads knows to have happened before it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sanitizer/core/lanes.h"
#include "sanitizer/races/clock.h"
#include "sanitizer/races/memory_model.h"

namespace ptxemu::sanitizer {

// Synchronising a whole block or a whole warp only moves a floor. Clocks hold the rest, and in most kernels stay empty.
// Where a function takes `now`, all that the threads have done so far is before that time.
class BlockOrder {
 public:
  void start(std::uint64_t block, std::uint32_t warps);

  // All of the block's accesses before its floor are ordered before those to come. Likewise for a warp.
  Time epoch() const { return epoch_; }
  Time epoch_of(std::uint32_t warp) const { return warps_[warp].epoch; }
  const Clock& known_to(ThreadId thread) const { return warps_[thread.warp].known[thread.lane]; }
  bool has_fenced(std::uint32_t warp, LaneMask lanes) const { return (warps_[warp].fenced & lanes) != 0; }

  void sync_block(Time now);
  // `members` may include lanes that have exited.
  void sync_warp(std::uint32_t warp, LaneMask members, Time now);
  void fence(std::uint32_t warp, LaneMask lanes, const MemoryFacts& facts, Time now);

  // Adds the lanes' past to a clock: all of it, or what their latest fence of at least that scope covers.
  void release(std::uint32_t warp, LaneMask lanes, Clock& into, Time now) const;
  void release_fenced(std::uint32_t warp, LaneMask lanes, Scope scope, Clock& into) const;
  // The lanes learn a clock: now, or at their next fence of at least that scope.
  void acquire(std::uint32_t warp, LaneMask lanes, const Clock& clock);
  void observe(std::uint32_t warp, LaneMask lanes, Scope scope, const Clock& clock);

 private:
  // A thread's past at some moment, in a form that costs nothing to take.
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
    LaneMask informed = 0;  // those whose clocks are not empty
    LaneMask fenced = 0;
    Lanes<Clock> known;
    // By lane, and then by scope from `block` on.
    std::unique_ptr<Lanes<std::array<Fences, 3>>> fences;

    Fences& fences_of(std::uint32_t lane, Scope scope);
    void add_known(LaneMask lanes, Clock& into) const;
    void set_known(LaneMask lanes, const Clock& clock);
  };
  // The latest join, since a warp's lanes mostly make the same one.
  struct Join {
    Clock a, b, both;
  };

  Agent agent_of(std::uint32_t warp, std::uint32_t lane = 0) const {
    return agent_of_thread(block_, ThreadId{warp, lane}.linear());
  }
  void join(Clock& into, const Clock& other);

  std::uint64_t block_ = 0;
  Time epoch_ = 0;
  std::vector<Warp> warps_;
  Join latest_;
};

}  // namespace ptxemu::sanitizer
