#include "emulator/scheduling/barriers.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/machine/fault.h"
#include "emulator/machine/observation.h"

namespace ptxemu::emulator {

using Kind = exits::Barrier::Kind;
using BarrierAction = BarrierEvent::Kind;

std::uint32_t Barriers::expected_warps(const State& state) const {
  const std::uint32_t id = id_of(state);
  if (id < named) return state.expected_threads == 0 ? live_.warp_count() : state.expected_threads / warp_size;
  std::uint32_t count = 0;
  for (const std::uint32_t warp : live_.warps()) count += warp / warps_per_group == id - named ? 1 : 0;
  return count;
}

bool Barriers::has_whole_warpgroups(const LaneSet& lanes) const {
  const auto groups_of = [](const LaneSet& set) {
    std::uint32_t groups = 0;
    for (const std::uint32_t warp : set.warps()) groups |= 1U << warp / warps_per_group;
    return groups;
  };
  return (groups_of(lanes) & groups_of(live_.without(lanes))) == 0;
}

// Tests for the common case, in which all participants arrive together.
bool Barriers::passes_at_once(const Path& path, const exits::Barrier& exit) const {
  // Observers need a separate event for each warpgroup.
  if (exit.kind == Kind::warpgroup) return observation_ == nullptr && has_whole_warpgroups(path.lanes);
  if (exit.kind != Kind::sync || exit.id.kind != Slot::Kind::per_block || exit.threads.kind != Slot::Kind::per_block)
    return false;
  const std::uint32_t id = registers_.block_row(exit.id.row)[0];
  return id < named && states_[id].arrived_warps == 0 && registers_.block_row(exit.threads.row)[0] == 0 &&
         path.lanes == live_;
}

bool Barriers::arrive(const Path& path, const exits::Barrier& exit) {
  if (passes_at_once(path, exit)) {
    if (observation_ != nullptr) {
      observation_->barrier(live_, {registers_.block_row(exit.id.row)[0], BarrierAction::pass_together});
    }
    return true;
  }
  touched_ = true;
  paths_.park(path.position, path.lanes);
  for (const std::uint32_t warp : path.lanes.warps()) {
    if (exit.kind == Kind::warpgroup) {
      State& state = states_[named + warp / warps_per_group];
      state.gathering.add(warp, path.lanes[warp]);
      count_if_gathered(state, warp);
    } else {
      gather_at_named(warp, path.lanes[warp], exit);
    }
  }
  return false;
}

void Barriers::gather_at_named(std::uint32_t warp, LaneMask lanes, const exits::Barrier& exit) {
  for (LaneMask left = lanes; left != 0;) {
    const ThreadId first{warp, *SetBits(left)};
    const std::uint64_t id = registers_.read(first, exit.id);
    const std::uint64_t threads = registers_.read(first, exit.threads);
    if (id >= named) {
      throw Fault(support::ErrorKind::trap, first, fmt::format("there is no barrier {}", id), "a block has 0 to 15");
    }
    if (threads % warp_size != 0) {
      throw Fault(support::ErrorKind::trap, first,
                  fmt::format("barrier {} is given {} threads, which is not a multiple of 32", id, threads));
    }
    const LaneMask same = left & lanes_holding(registers_.row(warp, exit.id), static_cast<std::uint32_t>(id));
    left &= ~same;
    State& state = states_[id];
    const bool begun = state.arrived_warps != 0 && state.expected_threads != 0;
    if (begun && threads != 0 && threads != state.expected_threads) {
      throw Fault(support::ErrorKind::trap, first,
                  fmt::format("barrier {} is given {} threads, but the warps that have arrived gave it {}", id, threads,
                              state.expected_threads));
    }
    state.expected_threads = static_cast<std::uint32_t>(threads);
    state.gathering.add(warp, same);
    count_if_gathered(state, warp);
  }
}

void Barriers::count_if_gathered(State& state, std::uint32_t warp) {
  if (state.gathering[warp] != live_[warp]) return;
  LaneSet passing;
  for (const Path& path : paths_.parked()) {
    if (path.lanes[warp] == 0) continue;
    const bool waits = std::get<exits::Barrier>(paths_.exit_of(path)).kind != Kind::arrive;
    (waits ? state.waiting : passing).add(warp, path.lanes[warp]);
  }
  state.gathering.remove(warp, all_lanes);
  ++state.arrived_warps;
  if (!passing.empty()) {
    if (observation_ != nullptr) observation_->barrier(passing, {id_of(state), BarrierAction::arrive});
    paths_.wake(passing);
  }
  release_if_complete(state);
}

void Barriers::release_if_complete(State& state) {
  if (state.arrived_warps == 0 || state.arrived_warps < expected_warps(state)) return;
  if (observation_ != nullptr) {
    observation_->barrier(state.waiting,
                          {id_of(state), state.waiting == live_ ? BarrierAction::pass_together : BarrierAction::pass});
  }
  reduce(state.waiting);
  paths_.wake(state.waiting);
  state.waiting = {};
  state.arrived_warps = 0;
}

void Barriers::reduce(const LaneSet& lanes) {
  const auto for_each_reduction = [&](auto visit) {
    for (const Path& path : paths_.parked()) {
      const auto* exit = std::get_if<exits::Barrier>(&paths_.exit_of(path));
      if (exit != nullptr && exit->reduces()) visit(*exit, path.lanes.where(lanes.masks(), true));
    }
  };
  std::uint32_t voters = 0;
  std::uint32_t ayes = 0;
  for_each_reduction([&](const exits::Barrier& exit, const LaneSet& here) {
    voters += here.thread_count();
    ayes += registers_.lanes_where(here, exit.vote).thread_count();
  });
  for_each_reduction([&](const exits::Barrier& exit, const LaneSet& here) {
    const std::uint32_t result = exit.kind == Kind::all ? std::uint32_t{ayes == voters} : ayes;
    here.for_each_thread([&](ThreadId thread) { registers_.write(thread, exit.result, result); });
  });
}

void Barriers::after_exit() {
  for (State& state : states_) {
    for (const std::uint32_t warp : state.gathering.warps()) count_if_gathered(state, warp);
    release_if_complete(state);
  }
}

void Barriers::reset() {
  if (touched_) states_ = {};
  touched_ = false;
}

std::string Barriers::awaited_by(ThreadId thread) const {
  const auto holds = [&](const LaneSet& lanes) { return (lanes[thread.warp] & lane_bit[thread.lane]) != 0; };
  const auto state =
      std::ranges::find_if(states_, [&](const State& s) { return holds(s.gathering) || holds(s.waiting); });
  const std::uint32_t id = id_of(*state);
  if (id >= named) return "the rest of its warpgroup";
  if (holds(state->gathering)) return fmt::format("the rest of the warp to reach barrier {}", id);
  return fmt::format("barrier {}, which {} of {} warps have reached", id, state->arrived_warps, expected_warps(*state));
}

}  // namespace ptxemu::emulator
