// Tracks happens-before in one launch, through barriers, fences, releases, acquires and asynchronous completions.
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

  // The timestamp of an access that is made now.
  Time now() const { return now_; }
  // Advances the time, and returns one that is later than all accesses so far.
  Time tick();

  const BlockOrder& of(std::uint64_t block) { return blocks_[block].order; }
  // When all of the warp's lanes last ran a collective together.
  Time last_meeting(std::uint64_t block, std::uint32_t warp) { return blocks_[block].last_meetings[warp]; }
  const Completion& completion_of(Ticket ticket) const { return completions_[ticket]; }
  // For each block: whether it ended without a release.
  const std::vector<bool>& isolated() const { return isolated_; }
  bool has_clusters() const { return cluster_shape_.count() > 1; }
  // Two blocks are within `scope` of each other if they have the same domain.
  std::uint64_t domain_of(std::uint64_t block, isa::Scope scope) const;

  void start_block(std::uint64_t block);
  void end_block(std::uint64_t block);
  void issue(const emulator::BlockEvent& event, const emulator::DecodedInstruction& decoded) {
    BlockSyncState& block = blocks_[event.block];
    if ((block.pending_warp_syncs | block.pending_cluster_waits) != 0) apply_pending_syncs(block, event);
    const isa::MemoryFacts& facts = decoded.instruction->memory;
    if (facts.kind >= isa::MemoryFacts::Kind::fence ||
        (facts.kind != isa::MemoryFacts::Kind::none && decoded.instruction->machine))
      apply_steps(block, event, decoded);
  }
  void join_collective(const emulator::BlockEvent& event, std::uint32_t warp, const emulator::Row& members,
                       const isa::MemoryFacts& facts);
  void barrier(const emulator::BlockEvent& event, const emulator::BarrierEvent& barrier);
  void mbarrier(std::uint64_t block, emulator::ThreadId thread, const emulator::MbarrierEvent& event,
                const isa::MemoryFacts& facts);
  // Before sm_70 a warp's lanes run in step, so each of its instructions is ordered after the one before.
  void keep_in_step(std::uint64_t block, std::uint32_t warp) {
    if (legacy_) blocks_[block].order.sync_warp(warp, emulator::all_lanes, tick());
  }
  Ticket ticket_for(std::uint64_t block, emulator::ThreadId thread, isa::Channel channel, std::uint64_t destination) {
    return blocks_[block].in_flight.ticket_for(thread, channel, destination, completions_);
  }
  // Applies the release and acquire patterns that a strong access is part of. Call it after recording the access.
  void release_and_acquire(const emulator::WarpEvent& warp, const emulator::AccessEvent& event,
                           std::span<const LaneRun> runs, const isa::MemoryFacts& facts);

 private:
  // The clocks carried by the release sequence that currently ends at one location.
  struct ReleaseSequence {
    std::uint32_t size = 0;
    Agent writer = 0;
    std::map<std::pair<isa::Scope, std::uint64_t>, Clock> clocks;  // by scope and domain
  };
  using ReleaseSequences = std::map<std::uint64_t, ReleaseSequence>;  // by address
  struct Mbarrier {
    Agent agent = 0;
    Clock arrived;
    Clock completed;
  };
  // Two clocks are enough, since no thread can be two phases ahead of another.
  struct ClusterBarrier {
    std::array<Clock, 2> phases;
    std::uint64_t blocks_ended = 0;
  };
  struct BlockSyncState {
    BlockOrder order;
    InFlight in_flight;
    ReleaseSequences sequences;
    std::map<std::uint32_t, Clock> barriers;
    std::map<std::uint64_t, Mbarrier> mbarriers;
    bool has_released = false;  // to global memory
    // These syncs are applied at the next instruction. This has a bit for each warp to sync after its matrix access.
    std::uint32_t pending_warp_syncs = 0;
    // This has a bit for each warp with lanes that will by then have passed the cluster barrier.
    std::uint32_t pending_cluster_waits = 0;
    emulator::Row at_cluster_barrier{};
    emulator::Row in_odd_phase{};
    std::array<Time, emulator::max_warps_per_block> last_meetings{};
    emulator::Row arrives_in_odd_phase{};
    // A product in machine code may commit its own group. That takes effect when its lanes next have to do with
    // products.
    emulator::Row owes_commit{};
  };
  // A strong access by some lanes of a warp to one location.
  struct StrongAccess {
    std::uint64_t block = 0;
    std::uint32_t warp = 0;
    emulator::LaneMask lanes = 0;
    std::uint64_t address = 0;
    std::uint32_t size = 0;
    isa::Scope scope = isa::Scope::none;
  };

  void apply_pending_syncs(BlockSyncState& block, const emulator::BlockEvent& event);
  void apply_steps(BlockSyncState& block, const emulator::BlockEvent& event,
                   const emulator::DecodedInstruction& decoded);
  void apply_memory_facts(BlockSyncState& block, std::uint64_t index, const emulator::LaneSet& lanes,
                          const isa::Instruction& instruction);
  void end_groups(InFlight& in_flight, emulator::ThreadId thread, const isa::Instruction& instruction);
  void arrive_at_cluster(std::uint64_t block, std::uint32_t warp, emulator::LaneMask lanes, bool releases);
  void write_sequence(ReleaseSequences& sequences, const StrongAccess& access, bool atomic,
                      const isa::MemoryFacts& facts);
  void read_sequences(const ReleaseSequences& sequences, const StrongAccess& access, const isa::MemoryFacts& facts);

  const emulator::LaunchContext& context_;
  const isa::Dim3 cluster_shape_;
  const bool legacy_;
  Time now_ = 0;
  Residents<BlockSyncState> blocks_;
  ReleaseSequences global_sequences_;
  std::map<std::uint64_t, ClusterBarrier> clusters_;
  std::vector<Completion> completions_;
  std::vector<bool> isolated_;
};

}  // namespace ptxemu::sanitizer
