#include "sanitizer/races/peer_lifetimes.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/dim3_text.h"
#include "sanitizer/races/clashes.h"

namespace ptxemu::sanitizer {

using Kind = isa::MemoryFacts::Kind;

void PeerLifetimes::start_block(std::uint64_t block) {
  blocks_[block] = {.threads = std::vector<Thread>(context_.launch.block.count())};
}

void PeerLifetimes::issue(const emulator::BlockEvent& event, const emulator::DecodedInstruction& decoded) {
  const Kind kind = decoded.instruction->memory.kind;
  if (kind != Kind::cluster_arrive && kind != Kind::cluster_wait) return;
  Block& block = blocks_[event.block];
  // A wait holds up its thread, so what follows it comes after all arrivals, although it is noted on issue.
  const Time now = ordering_.now();
  const emulator::LaneSet lanes =
      decoded.guard ? event.registers.lanes_where(event.lanes, *decoded.guard) : event.lanes;
  lanes.for_each_thread([&](emulator::ThreadId id) {
    Thread& thread = block.threads[id.linear()];
    if (kind == Kind::cluster_arrive) {
      ++thread.arrivals;
    } else {
      thread.first_wait = std::min(thread.first_wait, now);
      block.phases_awaited = std::max(block.phases_awaited, thread.arrivals);
    }
  });
}

bool PeerLifetimes::knows_started(std::uint64_t block, std::uint32_t thread, std::uint64_t owner) {
  const std::vector<Thread>& threads = blocks_[block].threads;
  if (threads[thread].first_wait != never) return true;
  const BlockOrder& order = ordering_.of(block);
  for (std::uint32_t other = 0; other < threads.size(); ++other) {
    const Time waited = threads[other].first_wait;
    if ((waited != never && order.orders(block, other, waited, thread)) || order.orders(owner, other, 0, thread))
      return true;
  }
  return false;
}

void PeerLifetimes::access(const AccessRecord& record, bool writes, std::uint64_t owner, std::uint64_t line) {
  if (owner == record.block) {
    // An owner that polls a flag or tests an mbarrier sees the peers' writes to it, even relaxed ones.
    if (writes || !record.is_strong()) return;
    std::erase_if(blocks_[owner].visits, [&](const auto& entry) {
      const Visit& visit = entry.second;
      return visit.writes && visit.record.is_strong() && visit.line == line && (visit.record.bytes & record.bytes) != 0;
    });
    return;
  }
  if (reporter_.has_reported_undefined(record.site)) return;
  const std::uint32_t first = record.shape.first_thread;
  for (std::uint32_t thread = first; thread < first + record.shape.threads; ++thread) {
    if (!knows_started(record.block, thread, owner)) return report(record, writes, thread, owner, true);
    const std::uint32_t arrivals = blocks_[record.block].threads[thread].arrivals;
    blocks_[owner].visits[{record.block, thread, record.site}] = {record, writes, arrivals, line};
  }
}

bool PeerLifetimes::is_known(const Visit& visit, std::uint32_t thread, const Clock& known) const {
  const Time seen = known.of(agent_of_thread(visit.record.block, thread));
  if (!visit.record.shape.asynchronous) return visit.record.time < seen;
  const Completion& completion = ordering_.completion_of(visit.record.time);
  return completion.awaited < seen ||
         (completion.attached != never && completion.attached < known.of(completion.mbarrier));
}

// A block's memory lasts until its last thread exits, so it is enough that any of them comes after the access.
void PeerLifetimes::end_block(std::uint64_t block) {
  const Block& owner = blocks_[block];
  Clock known;
  for (std::uint32_t warp = 0; warp < context_.warps_per_block() && !owner.visits.empty(); ++warp)
    known.join(ordering_.of(block).known_to_any(warp, emulator::all_lanes));
  for (const auto& [visitor, visit] : owner.visits) {
    const std::uint32_t thread = std::get<1>(visitor);
    if (visit.arrivals_before >= owner.phases_awaited && !is_known(visit, thread, known))
      report(visit.record, visit.writes, thread, block, false);
  }
  blocks_.retire(block);
}

void PeerLifetimes::report(const AccessRecord& record, bool writes, std::uint32_t thread, std::uint64_t owner,
                           bool too_early) {
  const std::string_view action = action_of(record, writes);
  reporter_.undefined(
      {record.site, record.block, thread, action}, "a peer's shared memory",
      fmt::format("this {} is in the shared memory of block {}, which may {}", action,
                  isa::index_text(context_.launch.grid.coordinates(owner)),
                  too_early ? "not have started" : "have exited"),
      fmt::format("put a barrier.cluster (cluster.sync) {} the access", too_early ? "before" : "after"));
}

}  // namespace ptxemu::sanitizer
