// Runs one resident block.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "emulator/machine/block_state.h"
#include "emulator/machine/fault.h"
#include "emulator/scheduling/barriers.h"
#include "emulator/scheduling/cluster_barrier.h"
#include "emulator/scheduling/paths.h"
#include "emulator/scheduling/register_pool.h"
#include "emulator/scheduling/rendezvous.h"

namespace ptxemu::emulator {

// Control passes between lanes only where the control-flow graph or a synchronising instruction says so, never after
// a count of instructions. So spill code cannot change a schedule.
class BlockScheduler {
 public:
  enum class Outcome : std::uint8_t {
    finished,
    // It may be waiting for a write to memory.
    polling,
    // All of its threads wait at barriers.
    parked,
    // A lower cluster has faulted.
    abandoned,
  };

  // A cluster's blocks are made in the order of their ranks.
  BlockScheduler(LaunchContext& context, ClusterBarrier& cluster_barrier);
  BlockScheduler(const BlockScheduler&) = delete;
  BlockScheduler& operator=(const BlockScheduler&) = delete;

  // The block before must have finished.
  void start(std::uint64_t index);
  // Runs until each thread has exited, waits or has polled. Throws Fault.
  Outcome take_turn() { return run_paths_(*this); }
  bool has_finished() const { return live_.empty(); }
  // By another block, since its last turn.
  bool was_woken() const { return paths_.any_ready(); }

  BlockState& state() { return state_; }
  // Between turns, equal states give equal digests.
  std::uint64_t digest();
  // Who waits where, and for what.
  Fault deadlock() const;

 private:
  std::string awaited_by(const Path& parked) const;
  template <bool Observed>
  static Outcome run_paths(BlockScheduler& block);
  template <bool Observed>
  void execute(const Segment& segment);
  template <bool Observed>
  void run_ops(std::uint32_t first, std::uint32_t end);
  void run_observed(const Segment& segment);
  void check_in(const Segment& segment);

  // Each takes the running path out of its segment, and returns whether it has lanes left to go on with.
  bool leave(const Segment& segment);
  bool leave(const Segment& segment, const exits::Jump& exit);
  bool leave(const Segment& segment, const exits::Branch& exit);
  bool leave(const Segment& segment, const exits::Switch& exit);
  bool leave(const Segment& segment, const exits::NextIteration& exit);
  bool leave(const Segment& segment, const exits::Return& exit);
  bool leave(const Segment& segment, const exits::EndThread& exit);
  bool leave(const Segment& segment, const exits::Call& exit);
  bool leave(const Segment& segment, const exits::Barrier& exit);
  bool leave(const Segment& segment, const exits::Collective& exit);
  bool leave(const Segment& segment, const exits::ClusterArrival& exit);
  bool leave(const Segment& segment, const exits::ClusterWait& exit);
  bool leave(const Segment& segment, const exits::RegisterCount& exit);

  bool go_to(SegmentId segment) {
    running_.position.segment = segment;
    return true;
  }

  Path running_;
  // Until its first turn, whose code is compiled for the host and queues the lanes faster.
  std::optional<Position> entry_;
  LaneSet everyone_;
  LaneSet live_;
  LaunchContext& context_;
  const Program& program_;
  BlockState state_;
  CallStack calls_;
  Paths paths_;
  Barriers barriers_;
  Rendezvous rendezvous_;
  ClusterBarrier& cluster_barrier_;
  RegisterPool register_pool_;
  Outcome (*run_paths_)(BlockScheduler& block);

  // In the machine's count of warp instructions.
  std::uint64_t checked_in_at_ = 0;
  std::uint64_t next_check_in_ = 0;
  bool abandoned_ = false;
};

}  // namespace ptxemu::emulator
