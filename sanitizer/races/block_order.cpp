#include "sanitizer/races/block_order.h"

#include <utility>

namespace ptxemu::sanitizer {
namespace {

std::size_t index_of(isa::Scope scope) {
  return static_cast<std::size_t>(scope) - static_cast<std::size_t>(isa::Scope::block);
}

}  // namespace

BlockOrder::Fences& BlockOrder::Warp::fences_of(std::uint32_t lane, isa::Scope scope) {
  if (!fences) fences = std::make_unique<emulator::Lanes<std::array<Fences, 3>>>();
  return (*fences)[lane][index_of(scope)];
}

void BlockOrder::Warp::add_known(emulator::LaneMask lanes, Clock& into) const {
  const Clock* previous = nullptr;
  for (const std::uint32_t lane : emulator::SetBits(lanes & informed)) {
    if (previous == nullptr || *previous != known[lane]) into.join(known[lane]);
    previous = &known[lane];
  }
}

void BlockOrder::Warp::set_known(emulator::LaneMask lanes, const Clock& clock) {
  for (const std::uint32_t lane : emulator::SetBits(clock.empty() ? lanes & informed : lanes)) known[lane] = clock;
  informed = clock.empty() ? informed & ~lanes : informed | lanes;
}

void BlockOrder::start(std::uint64_t block, std::uint32_t warps) {
  block_ = block;
  epoch_ = 0;
  warps_.resize(warps);
  for (Warp& warp : warps_) {
    warp.epoch = 0;
    warp.fenced = 0;
    warp.set_known(emulator::all_lanes, {});
    warp.fences.reset();
  }
}

void BlockOrder::sync_block(Time now) {
  epoch_ = now;
  Clock all;
  for (const Warp& warp : warps_) warp.add_known(emulator::all_lanes, all);
  for (Warp& warp : warps_) warp.set_known(emulator::all_lanes, all);
}

void BlockOrder::sync_warp(std::uint32_t warp, emulator::LaneMask members, Time now) {
  Clock all;
  warps_[warp].add_known(members, all);
  if (members == emulator::all_lanes) {
    warps_[warp].epoch = now;
  } else {
    for (const std::uint32_t lane : emulator::SetBits(members))
      all.raise(agent_of(warp, lane), AgentGroup::thread, now);
  }
  warps_[warp].set_known(members, all);
}

void BlockOrder::fence(std::uint32_t warp, emulator::LaneMask lanes, const isa::MemoryFacts& facts, Time now) {
  Warp& state = warps_[warp];
  for (const std::uint32_t lane : emulator::SetBits(lanes)) {
    for (const isa::Scope scope : {isa::Scope::block, isa::Scope::cluster, isa::Scope::device}) {
      if (!facts.acquires() || scope > facts.scope) break;
      acquire(warp, emulator::lane_bit[lane], std::exchange(state.fences_of(lane, scope).observed, {}));
    }
    for (const isa::Scope scope : {isa::Scope::block, isa::Scope::cluster, isa::Scope::device}) {
      if (!facts.releases() || scope > facts.scope) break;
      state.fences_of(lane, scope).released = {state.known[lane], epoch_, state.epoch, now};
    }
  }
  if (facts.releases()) state.fenced |= lanes;
}

void BlockOrder::release(std::uint32_t warp, emulator::LaneMask lanes, Clock& into, Time now) const {
  warps_[warp].add_known(lanes, into);
  into.raise(agent_of(warp), AgentGroup::block, epoch_);
  into.raise(agent_of(warp), AgentGroup::warp, lanes == emulator::all_lanes ? now : warps_[warp].epoch);
  if (lanes == emulator::all_lanes) return;
  for (const std::uint32_t lane : emulator::SetBits(lanes)) into.raise(agent_of(warp, lane), AgentGroup::thread, now);
}

void BlockOrder::release_fenced(std::uint32_t warp, emulator::LaneMask lanes, isa::Scope scope, Clock& into) const {
  const Clock* previous = nullptr;
  for (const std::uint32_t lane : emulator::SetBits(lanes & warps_[warp].fenced)) {
    const Past& past = (*warps_[warp].fences)[lane][index_of(scope)].released;
    if (previous == nullptr || *previous != past.known) into.join(past.known);
    previous = &past.known;
    into.raise(agent_of(warp), AgentGroup::block, past.block_epoch);
    into.raise(agent_of(warp), AgentGroup::warp, past.warp_epoch);
    into.raise(agent_of(warp, lane), AgentGroup::thread, past.own);
  }
}

void BlockOrder::acquire(std::uint32_t warp, emulator::LaneMask lanes, const Clock& clock) {
  if (clock.empty()) return;
  for (const std::uint32_t lane : emulator::SetBits(lanes)) join(warps_[warp].known[lane], clock);
  warps_[warp].informed |= lanes;
}

void BlockOrder::observe(std::uint32_t warp, emulator::LaneMask lanes, isa::Scope scope, const Clock& clock) {
  if (clock.empty()) return;
  for (const std::uint32_t lane : emulator::SetBits(lanes)) join(warps_[warp].fences_of(lane, scope).observed, clock);
}

void BlockOrder::join(Clock& into, const Clock& other) {
  if (into != latest_.a || other != latest_.b) {
    latest_ = {into, other, into};
    latest_.both.join(other);
  }
  into = latest_.both;
}

}  // namespace ptxemu::sanitizer
