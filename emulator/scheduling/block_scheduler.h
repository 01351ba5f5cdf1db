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

// The scheduler switches lanes only at control flow and at synchronising instructions, never after a number of
// instructions. So spill code cannot change a schedule.
class BlockScheduler {
 public:
  enum class TurnOutcome : std::uint8_t {
    finished,
    // The block may be waiting for a write to memory.
    polling,
    // All of its threads wait at barriers.
    parked,
    // A lower cluster has faulted.
    abandoned,
  };

  // A cluster's blocks must be constructed in rank order.
  BlockScheduler(LaunchContext& context, ClusterBarrier& cluster_barrier);
  BlockScheduler(const BlockScheduler&) = delete;
  BlockScheduler& operator=(const BlockScheduler&) = delete;

  // The previous block must have finished.
  void start(std::uint64_t index);
  // Runs until every thread has exited, is waiting, or has yielded after polling. Throws Fault.
  TurnOutcome take_turn() { return run_paths_(*this); }
  bool has_finished() const { return live_.empty(); }
  // Whether another block has woken some of its lanes since its last turn.
  bool was_woken() const { return paths_.any_ready(); }

  BlockState& state() { return state_; }
  // A hash of the block's state between turns.
  std::uint64_t digest();
  // Describes which threads wait where, and for what.
  Fault deadlock() const;

 private:
  std::string awaited_by(const Path& parked) const;
  template <bool Observed>
  static TurnOutcome run_paths(BlockScheduler& scheduler);
  template <bool Observed>
  void execute(const Segment& segment);
  template <bool Observed>
  void run_ops(std::uint32_t first, std::uint32_t end);
  void run_observed(const Segment& segment);
  void check_in(const Segment& segment);
  void require_return_to_caller(Slot address);
  // Whether the code relies on a warp's lanes meeting where their paths join, as it may before sm_70.
  bool lanes_await_one_another() const { return context_.architecture.sm < 70 || program_.is_machine_code(); }

  // Each overload takes the running path through its segment's exit, and returns whether any lanes keep running.
  bool leave(const Segment& segment);
  bool leave(const Segment& segment, const exits::Jump& exit);
  bool leave(const Segment& segment, const exits::Branch& exit);
  bool leave(const Segment& segment, const exits::Switch& exit);
  bool leave(const Segment& segment, const exits::NextIteration& exit);
  bool leave(const Segment& segment, const exits::Spin& exit);
  bool leave(const Segment& segment, const exits::Yield& exit);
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
  // The start position, held until the first turn, since that code is compiled for the host and queues lanes faster.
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
  TurnOutcome (*run_paths_)(BlockScheduler& scheduler);

  // These two are values of the BlockState's count of warp instructions.
  std::uint64_t checked_in_at_ = 0;
  std::uint64_t next_check_in_ = 0;
  bool abandoned_ = false;
  std::uint32_t turns_to_skip_ = 0;
};

}  // namespace ptxemu::emulator
