// Happens-before in one launch: follows barriers, fences, releases, acquires and the ends of asynchronous accesses.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "emulator/machine/launch_context.h"
#include "emulator/machine/observer.h"
#include "sanitizer/core/footprint.h"
#include "sanitizer/core/tables.h"
#include "sanitizer/races/block_order.h"
#include "sanitizer/races/in_flight.h"

namespace ptxemu::sanitizer {

class Ordering {
 public:
  explicit Ordering(const emulator::LaunchContext& context);

  // An access that is made now has this time.
  Time now() const { return now_; }
  // Moves on, so that all accesses so far are before the time that it returns.
  Time tick();

  const BlockOrder& of(std::uint64_t block) { return blocks_[block].order; }
  const Completion& completion_of(Ticket ticket) const { return completions_[ticket]; }
  // By block: it has ended and released nothing.
  const std::vector<bool>& isolated() const { return isolated_; }
  bool has_clusters() const { return cluster_shape_.count() > 1; }
  // Blocks are within a scope of each other if this is the same for both.
  std::uint64_t domain_of(std::uint64_t block, Scope scope) const;

  void start_block(std::uint64_t block);
  void end_block(std::uint64_t block);
  void issue(const emulator::BlockEvent& event, const emulator::DecodedInstruction& decoded) {
    BlockSyncState& block = blocks_[event.block];
    if ((block.pending_warp_syncs | block.pending_cluster_waits) != 0) apply_pending_syncs(block, event);
    if (decoded.instruction->memory.kind >= MemoryFacts::Kind::fence) act(block, event, decoded);
  }
  void join_collective(const emulator::BlockEvent& event, std::uint32_t warp, const Row& members,
                       const MemoryFacts& facts);
  void barrier(const emulator::BlockEvent& event, const emulator::BarrierEvent& barrier);
  void mbarrier(std::uint64_t block, ThreadId thread, const emulator::MbarrierEvent& event, const MemoryFacts& facts);
  // Before sm_70 a warp's lanes run in step, so each of its instructions is ordered after the one before.
  void keep_in_step(std::uint64_t block, std::uint32_t warp) {
    if (legacy_) blocks_[block].order.sync_warp(warp, all_lanes, tick());
  }
  Ticket ticket_for(std::uint64_t block, ThreadId thread, Channel channel, std::uint64_t destination) {
    return blocks_[block].in_flight.ticket_for(thread, channel, destination, completions_);
  }
  // After a strong access has been recorded: the release and acquire patterns that it is a part of.
  void pass_through(const emulator::WarpEvent& warp, const emulator::AccessEvent& event, std::span<const Run> runs,
                    const MemoryFacts& facts);

 private:
  // What the release sequence that ends at some bytes carries.
  struct Flag {
    std::uint32_t size = 0;
    Agent writer = 0;
    std::map<std::pair<Scope, std::uint64_t>, Clock> clocks;  // by scope and domain
  };
  using Flags = std::map<std::uint64_t, Flag>;  // by address
  struct Mbarrier {
    Agent agent = 0;
    Clock arrived;
    Clock completed;
  };
  // No thread can be two phases ahead of another.
  struct ClusterBarrier {
    std::array<Clock, 2> phases;
    std::uint64_t blocks_ended = 0;
  };
  struct BlockSyncState {
    BlockOrder order;
    InFlight in_flight;
    Flags flags;
    std::map<std::uint32_t, Clock> barriers;
    std::map<std::uint64_t, Mbarrier> mbarriers;
    bool has_released = false;  // to global memory
    // What waits for the next instruction: a bit for each warp that is to be synchronised after its matrix access,
    std::uint32_t pending_warp_syncs = 0;
    // and for each with lanes that will then have passed the cluster's barrier.
    std::uint32_t pending_cluster_waits = 0;
    Row at_cluster_barrier{};
    Row in_odd_phase{};
  };
  // Some lanes of a warp, at a place of memory.
  struct Visit {
    std::uint64_t block = 0;
    std::uint32_t warp = 0;
    LaneMask lanes = 0;
    std::uint64_t address = 0;
    std::uint32_t size = 0;
    Scope scope = Scope::none;
  };

  void apply_pending_syncs(BlockSyncState& block, const emulator::BlockEvent& event);
  void act(BlockSyncState& block, const emulator::BlockEvent& event, const emulator::DecodedInstruction& decoded);
  void end_groups(InFlight& in_flight, ThreadId thread, const isa::Instruction& instruction);
  void arrive_at_cluster(std::uint64_t block, std::uint32_t warp, LaneMask lanes, const MemoryFacts& facts);
  void write_flag(Flags& flags, const Visit& visit, bool atomic, const MemoryFacts& facts);
  void read_flags(const Flags& flags, const Visit& visit, const MemoryFacts& facts);

  const emulator::LaunchContext& context_;
  const isa::Dim3 cluster_shape_;
  const bool legacy_;
  Time now_ = 0;
  Residents<BlockSyncState> blocks_;
  Flags global_flags_;
  std::map<std::uint64_t, ClusterBarrier> clusters_;
  std::vector<Completion> completions_;
  std::vector<bool> isolated_;
};

}  // namespace ptxemu::sanitizer
