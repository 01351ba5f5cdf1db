// Runs the blocks that are resident together: a cluster, which without a launch in clusters is one block.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "emulator/scheduling/block_scheduler.h"
#include "emulator/scheduling/cluster_barrier.h"

namespace ptxemu::emulator {

// The index of a cluster's first block, which orders clusters as their own indices do.
std::uint64_t first_block_of(const LaunchContext& context, std::uint64_t cluster);
std::uint64_t first_block_of_cluster_with(const LaunchContext& context, std::uint64_t block);

// Its blocks take turns on one host thread, in the order of their ranks, each until it has to wait.
class Cluster {
 public:
  enum class Outcome : std::uint8_t {
    finished,
    // It polls, and may be waiting for another cluster. run() resumes it.
    suspended,
    // A lower cluster has faulted.
    abandoned,
  };

  explicit Cluster(LaunchContext& context);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  // The cluster before must have finished.
  void start(std::uint64_t index);
  // Throws Fault.
  Outcome run();

  std::span<BlockState* const> blocks() const { return states_; }
  std::uint64_t first_block() const { return states_.front()->placement.block; }
  // The block that ran last, and so the one that a Fault is about.
  const Placement& current() const { return current_->state().placement; }

  // For a cluster that is suspended: equal states give equal digests, and one that has signalled has a new state.
  std::uint64_t digest();
  // Who waits where, and for what.
  Fault deadlock();

 private:
  bool should_suspend();

  LaunchContext& context_;
  ClusterBarrier barrier_;
  std::vector<std::unique_ptr<BlockScheduler>> blocks_;
  std::vector<BlockState*> states_;
  BlockScheduler* current_ = nullptr;

  // Of the turns of lanes that poll.
  std::uint32_t turns_ = 0;
  std::uint32_t quiet_turns_ = 0;
  std::uint64_t signals_ = 0;
};

}  // namespace ptxemu::emulator
