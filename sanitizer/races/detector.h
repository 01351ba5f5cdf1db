// Finds the races in one launch by checking each access against the history of its bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sanitizer/core/reporter.h"
#include "sanitizer/races/access_roles.h"
#include "sanitizer/races/clashes.h"
#include "sanitizer/races/history.h"
#include "sanitizer/races/ordering.h"
#include "sanitizer/races/peer_lifetimes.h"
#include "sanitizer/races/proxy_fences.h"
#include "sanitizer/races/strong_order.h"

namespace ptxemu::sanitizer {

class RaceDetector {
 public:
  // `strong_accesses` is as in Checks.
  RaceDetector(const emulator::LaunchContext& context, Reporter& reporter, bool strong_accesses);

  void start_block(std::uint64_t block);
  void end_block(std::uint64_t block);
  void issue(const emulator::BlockEvent& event, InstructionIndex site) {
    latest_site_ = site;
    ordering_.issue(event, program_.instructions[site]);
    if (peers_) peers_->issue(event, program_.instructions[site]);
    if (proxies_ && facts_at(site).kind == isa::MemoryFacts::Kind::proxy_fence)
      proxies_->fence(event, program_.instructions[site], ordering_.of(event.block), ordering_.tick());
  }
  void run(const emulator::BlockEvent& event, const emulator::Op& op) {
    if (op.semantics.primitive == emulator::Primitive::store) latest_store_ = {ordering_.tick(), &op, &event.registers};
  }
  void join_collective(const emulator::BlockEvent& event, std::uint32_t warp, const emulator::Row& members,
                       InstructionIndex site) {
    ordering_.join_collective(event, warp, members, facts_at(site));
  }
  void barrier(const emulator::BlockEvent& event, const emulator::BarrierEvent& barrier) {
    ordering_.barrier(event, barrier);
  }
  void mbarrier(std::uint64_t block, emulator::ThreadId thread, const emulator::MbarrierEvent& event) {
    ordering_.mbarrier(block, thread, event, facts_at(latest_site_));
  }
  // The access must be to global or shared memory.
  void access(const emulator::WarpEvent& warp, const emulator::AccessEvent& event, std::span<const LaneRun> runs);
  // A free counts as a write to the whole allocation, and the heap orders it before any reuse of that memory.
  void heap(const emulator::WarpEvent& warp, const emulator::HeapEvent& event);

 private:
  struct LatestStore {
    Time time = 0;
    const emulator::Op* op = nullptr;
    emulator::RegisterFile* registers = nullptr;
  };

  const isa::MemoryFacts& facts_at(InstructionIndex site) const {
    return program_.instructions[site].instruction->memory;
  }
  Probe probe_for(const emulator::WarpEvent& warp, const emulator::AccessEvent& event, const isa::MemoryFacts& facts);
  void check(const Probe& probe, const History& history);
  void check_unwritten(const Probe& probe, const History& history);
  void examine(const Probe& probe, const AccessRecord& earlier, bool wrote, ByteMask bytes, const History& history);
  bool may_be_volatile(const emulator::WarpEvent& warp, const emulator::AccessEvent& event,
                       const isa::MemoryFacts& facts);
  bool is_duplicate(const AccessRecord& earlier, const AccessRecord& later, const Clash& clash) const;
  bool are_morally_strong(const AccessRecord& a, const AccessRecord& b) const;
  bool is_ordered(const Probe& probe, std::uint32_t later, const AccessRecord& record, std::uint32_t earlier) const;
  bool was_observed(const Probe& probe, const AccessRecord& write, const Clash& clash, const History& history) const;
  void report(const Probe& probe, const AccessRecord& earlier, bool wrote, const Clash& clash);

  const emulator::Program& program_;
  Reporter& reporter_;
  InstructionIndex latest_site_ = 0;
  LatestStore latest_store_;
  Ordering ordering_;
  Histories global_;
  Residents<Histories> shared_;
  AccessRoles roles_;
  std::optional<PeerLifetimes> peers_;
  std::optional<ProxyFences> proxies_;
  std::optional<StrongOrder> strong_;
};

}  // namespace ptxemu::sanitizer
