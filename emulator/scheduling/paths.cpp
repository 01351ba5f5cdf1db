#include "emulator/scheduling/paths.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace ptxemu::emulator {
namespace {

void drop_empty(std::vector<Path>& paths) {
  std::erase_if(paths, [](const Path& path) { return path.lanes.empty(); });
}

}  // namespace

bool earlier_across_frames(Position a, Position b) {
  // Climb to the common ancestor frame, remembering the callee that each position came from.
  const Frame* under_a = nullptr;
  const Frame* under_b = nullptr;
  const auto climb = [](Position& position, const Frame*& from, std::uint32_t other_depth) {
    while (position.frame->leap->depth > other_depth) position.frame = position.frame->leap;
    from = position.frame;
    position = {from->caller, from->call_site};
  };
  while (a.frame != b.frame) {
    if (a.frame->depth == b.frame->depth && a.frame->leap != b.frame->leap) {
      a.frame = a.frame->leap;
      b.frame = b.frame->leap;
    } else if (a.frame->depth >= b.frame->depth) {
      climb(a, under_a, b.frame->depth);
    } else {
      climb(b, under_b, a.frame->depth);
    }
  }
  if (a.segment != b.segment) return a.segment < b.segment;
  if (under_a == nullptr || under_b == nullptr) return under_a == nullptr;
  return std::tie(under_a->routine, under_a->base) < std::tie(under_b->routine, under_b->base);
}

void Paths::take_one_warp(Path& path) {
  std::uint32_t ready_warps = 0;
  for (const Path& ready : ready_) {
    for (const std::uint32_t warp : ready.lanes.warps()) ready_warps |= lane_bit[warp];
  }
  const std::uint32_t warp =
      schedule_ == Schedule::lowest_warp_first ? std::countr_zero(ready_warps) : std::bit_width(ready_warps) - 1;
  Path& earliest =
      *std::find_if(ready_.rbegin(), ready_.rend(), [&](const Path& ready) { return ready.lanes[warp] != 0; });
  path = {{}, earliest.position};
  path.lanes.add(warp, earliest.lanes[warp]);
  earliest.lanes.remove(warp, all_lanes);
  drop_empty(ready_);
}

void Paths::defer(const Path& path, bool whole_warps) {
  deferred_.push_back(path);
  if (!whole_warps) return;
  Row warps{};
  for (const std::uint32_t warp : path.lanes.warps()) warps[warp] = all_lanes;
  for (Path& other : ready_) {
    deferred_.emplace_back(other.lanes.where(warps, true), other.position);
    other.lanes = other.lanes.where(warps, false);
  }
  drop_empty(ready_);
  drop_empty(deferred_);
}

void Paths::resume_deferred() {
  for (const Path& path : deferred_) make_ready(path.position, path.lanes);
  deferred_.clear();
}

void Paths::park(Position position, const LaneSet& lanes) {
  const auto there = std::ranges::find(parked_, position, &Path::position);
  if (there == parked_.end()) {
    parked_.emplace_back(lanes, position);
  } else {
    there->lanes |= lanes;
  }
}

void Paths::wake(const LaneSet& lanes) {
  for (Path& path : parked_) {
    const LaneSet woken = path.lanes.where(lanes.masks(), true);
    if (woken.empty()) continue;
    make_ready({path.position.frame, program_.segments[path.position.segment].successors.front()}, woken);
    path.lanes = path.lanes.without(woken);
  }
  drop_empty(parked_);
}

}  // namespace ptxemu::emulator
