#include "sanitizer/races/ordering.h"

#include <algorithm>

#include "isa/machine_code.h"

namespace ptxemu::sanitizer {
namespace {

using Kind = isa::MemoryFacts::Kind;

constexpr std::uint32_t widest_access = 32;

}  // namespace

Ordering::Ordering(const emulator::LaunchContext& context)
    : context_(context),
      cluster_shape_(context.cluster()),
      legacy_(context.architecture.sm < 70 || context.program.is_machine_code()) {}

Time Ordering::tick() {
  if (++now_ != never) return now_;
  throw support::Error(support::ErrorKind::unsupported,
                       "the launch synchronises more than 2^32 times, too often to sanitize");
}

std::uint64_t Ordering::domain_of(std::uint64_t block, isa::Scope scope) const {
  if (scope == isa::Scope::device) return 0;
  if (scope != isa::Scope::cluster || !has_clusters()) return block;
  const isa::Dim3 grid = context_.launch.grid;
  const isa::Dim3 at = grid.coordinates(block);
  return (std::uint64_t{at.z / cluster_shape_.z} * grid.y + at.y / cluster_shape_.y) * grid.x + at.x / cluster_shape_.x;
}

void Ordering::start_block(std::uint64_t block) {
  if (isolated_.size() <= block) isolated_.resize(block + 1);
  BlockSyncState& state = blocks_[block];
  state.order.start(block, context_.warps_per_block());
  state.in_flight.clear();
  state.sequences.clear();
  state.barriers.clear();
  state.mbarriers.clear();
  state.has_released = false;
  state.last_meetings = {};
  state.pending_warp_syncs = state.pending_cluster_waits = 0;
  state.at_cluster_barrier = state.in_odd_phase = state.arrives_in_odd_phase = state.owes_commit = {};
}

void Ordering::end_block(std::uint64_t block) {
  isolated_[block] = !blocks_[block].has_released && !has_clusters();
  const std::uint64_t cluster = domain_of(block, isa::Scope::cluster);
  if (!has_clusters() || ++clusters_[cluster].blocks_ended == cluster_shape_.count()) {
    clusters_.erase(cluster);
  } else {
    // A thread's exit counts as its arrival in the next phase.
    const emulator::LaneSet all = emulator::LaneSet::first_threads(context_.launch.block.count());
    for (const std::uint32_t warp : all.warps()) arrive_at_cluster(block, warp, all[warp], true);
  }
  blocks_.retire(block);
}

void Ordering::apply_pending_syncs(BlockSyncState& block, const emulator::BlockEvent& event) {
  for (const std::uint32_t warp : emulator::SetBits(std::exchange(block.pending_warp_syncs, 0))) {
    block.order.sync_warp(warp, emulator::all_lanes, tick());
  }
  for (const std::uint32_t warp : emulator::SetBits(block.pending_cluster_waits)) {
    const emulator::LaneMask passed = block.at_cluster_barrier[warp] & event.lanes[warp];
    if (passed == 0) continue;
    const std::array<Clock, 2>& phases = clusters_[domain_of(event.block, isa::Scope::cluster)].phases;
    block.order.acquire(warp, passed & ~block.in_odd_phase[warp], phases[0]);
    block.order.acquire(warp, passed & block.in_odd_phase[warp], phases[1]);
    block.in_odd_phase[warp] ^= passed;
    block.at_cluster_barrier[warp] &= ~passed;
    if (block.at_cluster_barrier[warp] == 0) block.pending_cluster_waits &= ~emulator::lane_bit[warp];
  }
}

void Ordering::apply_steps(BlockSyncState& block, const emulator::BlockEvent& event,
                           const emulator::DecodedInstruction& decoded) {
  const isa::Instruction& instruction = *decoded.instruction;
  const bool is_of_products = instruction.machine && instruction.memory.reads == isa::Channel::products;
  for (const std::uint32_t warp : is_of_products ? event.lanes.warps() : emulator::SetBits(0)) {
    for (const std::uint32_t lane : emulator::SetBits(block.owes_commit[warp] & event.lanes[warp]))
      block.in_flight.commit({warp, lane}, isa::Channel::products);
    block.owes_commit[warp] &= ~event.lanes[warp];
  }
  for (const isa::Instruction& step : isa::steps_of(instruction)) {
    if (step.memory.kind < Kind::fence) continue;
    const emulator::LaneSet lanes =
        decoded.guard ? event.registers.lanes_where(event.lanes, *decoded.guard) : event.lanes;
    if (is_of_products && instruction.memory.kind < Kind::fence) {
      for (const std::uint32_t warp : lanes.warps()) block.owes_commit[warp] |= lanes[warp];
    } else {
      apply_memory_facts(block, event.block, lanes, step);
    }
  }
}

void Ordering::apply_memory_facts(BlockSyncState& block, std::uint64_t index, const emulator::LaneSet& lanes,
                                  const isa::Instruction& instruction) {
  const isa::MemoryFacts& facts = instruction.memory;
  for (const std::uint32_t warp : lanes.warps()) {
    switch (facts.kind) {
      case Kind::fence:
        keep_in_step(index, warp);
        block.order.fence(warp, legacy_ ? emulator::all_lanes : lanes[warp], facts, tick());
        break;
      case Kind::cluster_arrive: arrive_at_cluster(index, warp, lanes[warp], facts.releases()); break;
      case Kind::cluster_wait:
        block.at_cluster_barrier[warp] |= lanes[warp];
        block.pending_cluster_waits |= emulator::lane_bit[warp];
        break;
      case Kind::commit:
      case Kind::wait:
      case Kind::commit_and_wait:
        for (const std::uint32_t lane : emulator::SetBits(lanes[warp]))
          end_groups(block.in_flight, {warp, lane}, instruction);
        break;
      default: break;
    }
  }
}

void Ordering::end_groups(InFlight& in_flight, emulator::ThreadId thread, const isa::Instruction& instruction) {
  const isa::MemoryFacts& facts = instruction.memory;
  const auto end = [&](isa::Channel channel) {
    if (facts.commits()) in_flight.commit(thread, channel);
    if (facts.waits()) in_flight.wait(thread, channel, isa::groups_left_by(instruction), now_, completions_);
  };
  end(facts.reads);
  if (facts.writes != facts.reads && facts.writes != isa::Channel::none) end(facts.writes);
}

void Ordering::arrive_at_cluster(std::uint64_t block, std::uint32_t warp, emulator::LaneMask lanes, bool releases) {
  BlockSyncState& state = blocks_[block];
  const emulator::LaneMask in_odd =
      std::exchange(state.arrives_in_odd_phase[warp], state.arrives_in_odd_phase[warp] ^ lanes);
  std::array<Clock, 2>& phases = clusters_[domain_of(block, isa::Scope::cluster)].phases;
  for (const bool odd : {false, true}) {
    const emulator::LaneMask arriving = lanes & (odd ? in_odd : ~in_odd);
    if (arriving == 0) continue;
    if (releases) {
      state.order.release(warp, arriving, phases[odd], tick());
    } else {
      state.order.release_fenced(warp, arriving, isa::Scope::cluster, phases[odd]);
    }
  }
}

void Ordering::join_collective(const emulator::BlockEvent& event, std::uint32_t warp, const emulator::Row& members,
                               const isa::MemoryFacts& facts) {
  BlockSyncState& block = blocks_[event.block];
  if (event.lanes[warp] == emulator::all_lanes) block.last_meetings[warp] = tick();
  if (facts.warp_wide) {
    block.order.sync_warp(warp, emulator::all_lanes, tick());
    block.pending_warp_syncs |= emulator::lane_bit[warp];
  }
  for (emulator::LaneMask left = facts.kind == Kind::warp_barrier ? event.lanes[warp] : 0; left != 0;) {
    const emulator::LaneMask named = members[*emulator::SetBits(left)];
    block.order.sync_warp(warp, named, tick());
    left &= ~emulator::lanes_holding(members, named);
  }
}

void Ordering::barrier(const emulator::BlockEvent& event, const emulator::BarrierEvent& barrier) {
  BlockSyncState& block = blocks_[event.block];
  const Time now = tick();
  if (barrier.kind == emulator::BarrierEvent::Kind::pass_together) {
    block.order.sync_block(now);
  } else {
    // A warp arrives only when all of its lanes have, or have exited.
    Clock& arrived = block.barriers[barrier.id];
    for (const std::uint32_t warp : event.lanes.warps()) block.order.release(warp, emulator::all_lanes, arrived, now);
  }
  if (barrier.kind == emulator::BarrierEvent::Kind::arrive) return;
  if (const auto arrived = block.barriers.extract(barrier.id)) {
    for (const std::uint32_t warp : event.lanes.warps()) block.order.acquire(warp, event.lanes[warp], arrived.mapped());
  }
}

void Ordering::mbarrier(std::uint64_t block, emulator::ThreadId thread, const emulator::MbarrierEvent& event,
                        const isa::MemoryFacts& facts) {
  std::map<std::uint64_t, Mbarrier>& mbarriers = blocks_[event.owner].mbarriers;
  const Agent agent = agent_of_mbarrier(event.owner, static_cast<std::uint32_t>(mbarriers.size()));
  Mbarrier& mbarrier = mbarriers.try_emplace(event.address, Mbarrier{agent}).first->second;
  const emulator::LaneMask lane = emulator::lane_bit[thread.lane];
  using MbarrierAction = emulator::MbarrierEvent::Kind;
  switch (event.kind) {
    case MbarrierAction::initialize: mbarrier = {mbarrier.agent}; break;
    case MbarrierAction::complete_phase: mbarrier.completed = mbarrier.arrived; break;
    case MbarrierAction::attach:
      blocks_[block].in_flight.attach(thread, facts.uses_mbarrier() ? isa::Channel::copies : isa::Channel::signalled,
                                      event.owner, {.attached = now_, .mbarrier = mbarrier.agent}, completions_);
      mbarrier.arrived.raise(mbarrier.agent, AgentGroup::thread, tick());
      break;
    case MbarrierAction::arrive:
      if (facts.releases()) return of(block).release(thread.warp, lane, mbarrier.arrived, tick());
      return of(block).release_fenced(thread.warp, lane, isa::Scope::block, mbarrier.arrived);
    case MbarrierAction::pass:
      if (facts.acquires()) return blocks_[block].order.acquire(thread.warp, lane, mbarrier.completed);
      return blocks_[block].order.observe(thread.warp, lane, isa::Scope::block, mbarrier.completed);
  }
}

void Ordering::release_and_acquire(const emulator::WarpEvent& warp, const emulator::AccessEvent& event,
                                   std::span<const LaneRun> runs, const isa::MemoryFacts& facts) {
  const bool shared = event.space == isa::Space::shared;
  ReleaseSequences& sequences = shared ? blocks_[event.owner.value_or(warp.block)].sequences : global_sequences_;
  BlockSyncState& block = blocks_[warp.block];
  const bool writes = event.access != emulator::Access::load;
  const bool releases = writes && (facts.releases() || block.order.has_fenced(warp.warp_in_block, event.mask));
  if (!releases && sequences.empty()) return;
  block.has_released |= releases && !shared;

  const isa::Scope scope = std::min(facts.scope, shared ? isa::Scope::cluster : isa::Scope::device);
  const auto for_each_access = [&](auto action) {
    for (const LaneRun& run : runs) {
      run.for_each_place([&](std::uint64_t address, std::uint32_t size, emulator::LaneMask lanes) {
        action(StrongAccess{warp.block, warp.warp_in_block, lanes, address, size, scope});
      });
    }
  };
  // Any lane could have been the last to execute, so all lanes write before any reads.
  const bool atomic = event.access == emulator::Access::atomic;
  if (releases || (writes && !atomic)) {
    for_each_access([&](const StrongAccess& access) { write_sequence(sequences, access, atomic, facts); });
  }
  if (event.access != emulator::Access::store && facts.kind != Kind::reduction) {
    for_each_access([&](const StrongAccess& access) { read_sequences(sequences, access, facts); });
  }
}

void Ordering::write_sequence(ReleaseSequences& sequences, const StrongAccess& access, bool atomic,
                              const isa::MemoryFacts& facts) {
  const BlockOrder& order = of(access.block);
  const Agent writer =
      agent_of_thread(access.block, emulator::ThreadId{access.warp, *emulator::SetBits(access.lanes)}.linear());
  // A release sequence goes on through atomics, and through the stores of the thread that began it.
  if (const auto found = sequences.find(access.address);
      found != sequences.end() && !atomic && found->second.writer != writer) {
    sequences.erase(found);
  }
  if (!facts.releases() && !order.has_fenced(access.warp, access.lanes)) return;

  ReleaseSequence& sequence = sequences[access.address];
  sequence.size = access.size;
  sequence.writer = writer;
  const Time now = tick();
  for (const isa::Scope scope : {isa::Scope::block, isa::Scope::cluster, isa::Scope::device}) {
    if (scope > access.scope || (scope == isa::Scope::cluster && !has_clusters())) continue;
    Clock& clock = sequence.clocks[{scope, domain_of(access.block, scope)}];
    if (facts.releases()) {
      order.release(access.warp, access.lanes, clock, now);
    } else {
      order.release_fenced(access.warp, access.lanes, scope, clock);
    }
  }
}

void Ordering::read_sequences(const ReleaseSequences& sequences, const StrongAccess& access,
                              const isa::MemoryFacts& facts) {
  BlockOrder& order = blocks_[access.block].order;
  auto sequence = sequences.lower_bound(access.address - access.address % widest_access);
  for (; sequence != sequences.end() && sequence->first < access.address + access.size; ++sequence) {
    if (sequence->first + sequence->second.size <= access.address) continue;
    for (const isa::Scope scope : {isa::Scope::block, isa::Scope::cluster, isa::Scope::device}) {
      const auto clock = sequence->second.clocks.find({scope, domain_of(access.block, scope)});
      if (scope > access.scope || clock == sequence->second.clocks.end()) continue;
      // Code that predates the memory model (before sm_70) has a fence only on the writer's side.
      if (facts.acquires() || legacy_) {
        order.acquire(access.warp, access.lanes, clock->second);
      } else {
        order.observe(access.warp, access.lanes, scope, clock->second);
      }
    }
  }
}

}  // namespace ptxemu::sanitizer
