// The barrier that all of a cluster's threads share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "emulator/scheduling/paths.h"

namespace ptxemu::emulator {

// Blocks are identified by rank. Lanes that reach the barrier are parked until they may continue.
class ClusterBarrier {
 public:
  // Blocks must be added in rank order. `live` is the block's threads that have not exited.
  void add_block(Paths& paths, const LaneSet& live) { blocks_.push_back({&paths, &live}); }
  void reset();

  // Arriving lanes wait only for the rest of their warp. Throws Fault.
  void arrive(std::uint32_t rank, const Path& path);
  void wait(std::uint32_t rank, const Path& path);
  // Exited threads are no longer waited for.
  void after_exit(std::uint32_t rank) {
    if (touched_) count_warps(blocks_[rank]);
  }

  // Describes what a parked thread waits for, for the deadlock message.
  std::string awaited_by(std::uint32_t rank, ThreadId thread) const;

 private:
  struct Member {
    Paths* paths = nullptr;
    const LaneSet* live = nullptr;
    LaneSet gathering;  // waiting for their warps
    LaneSet arrived;    // in the current phase
    LaneSet waiting;    // for the current phase to end
    LaneSet released;   // the previous phase has ended, and they have not waited for it yet

    LaneSet missing() const { return live->without(arrived); }
  };

  void count_warps(Member& block);
  void release_if_complete();

  std::vector<Member> blocks_;
  bool touched_ = false;
};

}  // namespace ptxemu::emulator
