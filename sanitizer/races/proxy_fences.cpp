#include "sanitizer/races/proxy_fences.h"

#include <algorithm>

namespace ptxemu::sanitizer {
namespace {

using Kind = isa::MemoryFacts::Kind;

// A store that is older than this many of a block's fences is taken to have had one.
constexpr std::size_t most_fences = 1024;

bool is_ordinary_write(const Probe& probe, const isa::MemoryFacts& facts) {
  const bool builds_a_map = facts.kind == Kind::none && probe.space == isa::Space::global;
  return !probe.record.shape.asynchronous && (facts.kind == Kind::store || facts.is_atomic() || builds_a_map);
}

}  // namespace

bool ProxyFences::is_needed_by(const emulator::Program& program) {
  return std::ranges::any_of(program.instructions, [](const emulator::DecodedInstruction& decoded) {
    const isa::MemoryFacts& facts = decoded.instruction->memory;
    return facts.proxy == isa::Proxy::async && facts.kind < Kind::fence;
  });
}

void ProxyFences::fence(const emulator::BlockEvent& event, const emulator::DecodedInstruction& decoded,
                        const BlockOrder& order, Time now) {
  const isa::MemoryFacts& facts = decoded.instruction->memory;
  if (facts.proxy != isa::Proxy::async && (facts.proxy != isa::Proxy::tensor_map || !facts.acquires())) return;
  const emulator::LaneSet lanes =
      decoded.guard ? event.registers.lanes_where(event.lanes, *decoded.guard) : event.lanes;
  BlockFences& fences = fences_[event.block];
  for (const std::uint32_t warp : lanes.warps()) {
    fences.recent.push_back({now, facts.proxy, facts.space, warp, lanes[warp], order.epoch(), order.epoch_of(warp),
                             order.known_to_any(warp, lanes[warp])});
  }
  for (; fences.recent.size() > most_fences; fences.recent.pop_front()) fences.forgotten = fences.recent.front().time;
}

void ProxyFences::access(const Probe& probe, const isa::MemoryFacts& facts, std::uint64_t owner,
                         const Forgetting& forgetting) {
  const bool by_proxy = facts.proxy == isa::Proxy::async || facts.proxy == isa::Proxy::tensor_map;
  if (!probe.writes && !by_proxy) return;
  Histories& histories = probe.space == isa::Space::shared ? shared_[owner] : global_;
  const AccessRecord& later = probe.record;
  if (!by_proxy && is_ordinary_write(probe, facts))
    return history_of(histories, probe.line).add_write(later, forgetting);
  History* const history = find_history(histories, probe.line);
  if (history == nullptr) return;
  for (const AccessRecord& store : history->writes) {
    if (!by_proxy || reporter_.has_reported(store.site, later.site)) continue;
    const auto clash = find_clash(store, later, store.bytes & later.bytes, [&](const Clash& each) {
      return !has_fence(store.block, facts.proxy, store, probe, each) &&
             !has_fence(later.block, facts.proxy, store, probe, each);
    });
    if (!clash) continue;
    reporter_.conflict(Conflict::between_proxies,
                       {later.site, later.block, clash->later, action_of(later, probe.writes)},
                       {store.site, store.block, clash->earlier, action_of(store, true)}, probe.space,
                       probe.line * line_size + clash->byte,
                       facts.proxy == isa::Proxy::async
                           ? "put fence.proxy.async after the store, and before the barrier that follows it"
                           : "put fence.proxy.tensormap::generic.acquire before the copy that uses the map");
  }
  history->forget(later.bytes);
}

// Whether one of the block's fences comes after the store, and before the probe's access.
bool ProxyFences::has_fence(std::uint64_t block, isa::Proxy proxy, const AccessRecord& store, const Probe& probe,
                            const Clash& clash) const {
  const auto found = fences_.find(block);
  if (found == fences_.end()) return false;
  const auto& [recent, forgotten] = found->second;
  if (store.time < forgotten) return true;
  const emulator::ThreadId writer{clash.earlier / isa::warp_size, clash.earlier % isa::warp_size};
  return std::any_of(
      std::ranges::upper_bound(recent, store.time, {}, &Fence::time), recent.end(), [&](const Fence& fence) {
        if (fence.proxy != proxy || (fence.space != isa::Space::generic && fence.space != probe.space)) return false;
        const bool own_warp = block == store.block && fence.warp == writer.warp;
        const bool all_follow = (block == store.block && store.time < fence.block_epoch) ||
                                (own_warp && store.time < fence.warp_epoch) ||
                                store.time < fence.known.of(agent_of_thread(store.block, clash.earlier));
        const emulator::LaneMask following = all_follow ? fence.lanes
                                             : own_warp ? fence.lanes & emulator::lane_bit[writer.lane]
                                                        : 0;
        for (const std::uint32_t lane : emulator::SetBits(following)) {
          if (probe.order.orders(block, emulator::ThreadId{fence.warp, lane}.linear(), fence.time, clash.later))
            return true;
        }
        return false;
      });
}

}  // namespace ptxemu::sanitizer
