// The barrier that all of a cluster's threads share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "emulator/scheduling/paths.h"

namespace ptxemu::emulator {

// Blocks are named by their ranks. Lanes that come here are parked, and woken when they may go on.
class ClusterBarrier {
 public:
  // In the order of their ranks. `live` is the block's threads that have not exited.
  void add_block(Paths& paths, const LaneSet& live) { blocks_.push_back({&paths, &live}); }
  void reset();

  // Lanes wait here only for the rest of their warps. Throws Fault.
  void arrive(std::uint32_t rank, const Path& path);
  void wait(std::uint32_t rank, const Path& path);
  // Exited threads are no longer waited for.
  void after_exit(std::uint32_t rank) {
    if (touched_) count_warps(blocks_[rank]);
  }

  // What parked lanes wait for, for a deadlock's message.
  std::string awaited_by(std::uint32_t rank, ThreadId thread) const;

 private:
  struct Member {
    Paths* paths = nullptr;
    const LaneSet* live = nullptr;
    LaneSet gathering;  // waiting for their warps
    LaneSet arrived;    // in this phase
    LaneSet waiting;    // for its end
    LaneSet released;   // by the end of the last, which they have not yet waited for

    LaneSet missing() const { return live->without(arrived); }
  };

  void count_warps(Member& block);
  void release_if_complete();

  std::vector<Member> blocks_;
  bool touched_ = false;
};

}  // namespace ptxemu::emulator
