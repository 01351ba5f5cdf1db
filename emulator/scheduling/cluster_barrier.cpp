#include "emulator/scheduling/cluster_barrier.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "emulator/machine/fault.h"

namespace ptxemu::emulator {

void ClusterBarrier::reset() {
  if (!std::exchange(touched_, false)) return;
  for (Member& block : blocks_) block = {block.paths, block.live};
}

void ClusterBarrier::arrive(std::uint32_t rank, const Path& path) {
  touched_ = true;
  Member& block = blocks_[rank];
  if (const LaneSet again = path.lanes.where(block.arrived.masks(), true); !again.empty()) {
    throw Fault(support::ErrorKind::trap, again.first(),
                "a second arrival at the cluster's barrier before it completed",
                "barrier.cluster.wait must come between the two");
  }
  block.paths->park(path.position, path.lanes);
  block.gathering |= path.lanes;
  block.released = block.released.without(path.lanes);
  count_warps(block);
}

void ClusterBarrier::wait(std::uint32_t rank, const Path& path) {
  touched_ = true;
  Member& block = blocks_[rank];
  block.paths->park(path.position, path.lanes);
  block.waiting |= path.lanes.without(block.released);
  block.paths->wake(path.lanes.where(block.released.masks(), true));
  block.released = block.released.without(path.lanes);
}

void ClusterBarrier::count_warps(Member& block) {
  LaneSet whole;
  for (const std::uint32_t warp : block.gathering.warps()) {
    if (block.gathering[warp] == (*block.live)[warp]) whole.add(warp, block.gathering[warp]);
  }
  block.gathering = block.gathering.without(whole);
  block.arrived |= whole;
  block.paths->wake(whole);
  release_if_complete();
}

void ClusterBarrier::release_if_complete() {
  if (!std::ranges::all_of(blocks_, [](const Member& block) { return block.missing().empty(); })) return;
  for (Member& block : blocks_) {
    block.released = std::exchange(block.arrived, {}).without(block.waiting);
    block.paths->wake(std::exchange(block.waiting, {}));
  }
}

std::string ClusterBarrier::awaited_by(std::uint32_t rank, ThreadId thread) const {
  if ((blocks_[rank].gathering[thread.warp] & lane_bit[thread.lane]) != 0) {
    return "the rest of the warp to arrive at the cluster's barrier";
  }
  const auto late = std::ranges::find_if(blocks_, [](const Member& block) { return !block.missing().empty(); });
  return fmt::format("the cluster's barrier, at which thread {} of the block of rank {} has not arrived",
                     late->missing().first().linear(), late - blocks_.begin());
}

}  // namespace ptxemu::emulator
