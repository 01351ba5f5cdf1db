// Runs the blocks of one cluster, which are resident together. In a launch without clusters, each block is a cluster.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "emulator/scheduling/block_scheduler.h"
#include "emulator/scheduling/cluster_barrier.h"

namespace ptxemu::emulator {

// The index of a cluster's first block. It increases with the cluster's index.
std::uint64_t first_block_of(const LaunchContext& context, std::uint64_t cluster);
std::uint64_t first_block_of_cluster_with(const LaunchContext& context, std::uint64_t block);

// The blocks take turns on one host thread in rank order, and each runs until it has to wait.
class Cluster {
 public:
  enum class Outcome : std::uint8_t {
    finished,
    // The cluster is polling, and may be waiting for another cluster. run() resumes it.
    suspended,
    // A lower cluster has faulted.
    abandoned,
  };

  explicit Cluster(LaunchContext& context);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  // The previous cluster must have finished.
  void start(std::uint64_t index);
  // Throws Fault.
  Outcome run();

  std::span<BlockState* const> blocks() const { return states_; }
  std::uint64_t first_block() const { return states_.front()->placement.block; }
  // The block that ran last, which is the one that a Fault refers to.
  const Placement& current() const { return current_->state().placement; }

  // A hash of a suspended cluster's state. Any signal changes it.
  std::uint64_t digest();
  // Describes which threads wait where, and for what.
  Fault deadlock();

 private:
  bool should_suspend();

  LaunchContext& context_;
  ClusterBarrier barrier_;
  std::vector<std::unique_ptr<BlockScheduler>> blocks_;
  std::vector<BlockState*> states_;
  BlockScheduler* current_ = nullptr;

  // These count only the turns in which some lanes polled.
  std::uint32_t turns_ = 0;
  std::uint32_t quiet_turns_ = 0;
  std::uint64_t signals_ = 0;
};

}  // namespace ptxemu::emulator
