#include "emulator/scheduling/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "emulator/machine/transfers.h"

namespace ptxemu::emulator {
namespace {

// A polling cluster is suspended after this many turns without a signal (see BlockState::signalled), or this many in
// all.
constexpr std::uint32_t most_quiet_turns = 32;
constexpr std::uint32_t most_turns = 4096;

std::uint64_t index_in(isa::Dim3 shape, isa::Dim3 place) {
  return (std::uint64_t{place.z} * shape.y + place.y) * shape.x + place.x;
}

// The index in the grid of a cluster's block.
std::uint64_t block_of(const LaunchContext& context, std::uint64_t cluster, std::uint32_t rank) {
  const isa::Dim3 shape = context.cluster();
  const isa::Dim3 outer = context.clusters().coordinates(cluster);
  const isa::Dim3 inner = shape.coordinates(rank);
  return index_in(context.launch.grid,
                  {outer.x * shape.x + inner.x, outer.y * shape.y + inner.y, outer.z * shape.z + inner.z});
}

}  // namespace

std::uint64_t first_block_of(const LaunchContext& context, std::uint64_t cluster) {
  return block_of(context, cluster, 0);
}

std::uint64_t first_block_of_cluster_with(const LaunchContext& context, std::uint64_t block) {
  const isa::Dim3 shape = context.cluster();
  const auto [x, y, z] = context.launch.grid.coordinates(block);
  return index_in(context.launch.grid, {x - x % shape.x, y - y % shape.y, z - z % shape.z});
}

Cluster::Cluster(LaunchContext& context) : context_(context) {
  for (std::uint32_t rank = 0; rank < context.cluster().count(); ++rank) {
    states_.push_back(&blocks_.emplace_back(std::make_unique<BlockScheduler>(context, barrier_))->state());
  }
  for (BlockState* state : states_) state->join(states_);
  current_ = blocks_.front().get();
}

void Cluster::start(std::uint64_t index) {
  barrier_.reset();
  turns_ = quiet_turns_ = 0;
  if (blocks_.size() == 1) return blocks_.front()->start(index);
  for (std::uint32_t rank = 0; rank < blocks_.size(); ++rank) blocks_[rank]->start(block_of(context_, index, rank));
}

Cluster::Outcome Cluster::run() {
  while (true) {
    bool finished = true;
    bool polling = false;
    for (const std::unique_ptr<BlockScheduler>& block : blocks_) {
      if (block->has_finished()) continue;
      current_ = block.get();
      const BlockScheduler::TurnOutcome outcome = block->take_turn();
      if (outcome == BlockScheduler::TurnOutcome::abandoned) return Outcome::abandoned;
      finished &= outcome == BlockScheduler::TurnOutcome::finished;
      polling |= outcome == BlockScheduler::TurnOutcome::polling;
    }
    if (finished) return Outcome::finished;
    if (polling && (should_suspend() || context_.program.interleaved)) return Outcome::suspended;
    if (!polling && std::ranges::none_of(blocks_, &BlockScheduler::was_woken)) throw deadlock();
  }
}

bool Cluster::should_suspend() {
  bool signalled = false;
  for (BlockState* state : states_) signalled |= std::exchange(state->signalled, false);
  signals_ += signalled ? 1 : 0;
  quiet_turns_ = signalled ? 0 : quiet_turns_ + 1;
  if (++turns_ < most_turns && quiet_turns_ < most_quiet_turns) return false;
  for (BlockState* state : states_) {
    if (state->transfers && quiet_turns_ == most_quiet_turns) state->transfers->land_all();
  }
  turns_ = quiet_turns_ = 0;
  return true;
}

std::uint64_t Cluster::digest() {
  std::uint64_t digest = signals_;
  for (const std::unique_ptr<BlockScheduler>& block : blocks_) digest = digest * 1031 + block->digest();
  return digest;
}

// A block whose message would repeat the previous block's is left out.
Fault Cluster::deadlock() {
  std::optional<Fault> whole;
  std::string latest;
  for (const std::unique_ptr<BlockScheduler>& block : blocks_) {
    if (block->has_finished()) continue;
    const Fault part = block->deadlock();
    if (std::exchange(latest, part.message) == part.message) continue;
    if (whole) {
      whole->message += fmt::format("; in the block of rank {}, {}", block->state().rank, part.message);
      if (whole->hint.empty()) whole->hint = part.hint;
    } else {
      whole = part;
      whole->message = "deadlock: " + part.message;
      current_ = block.get();
    }
  }
  return *whole;
}

}  // namespace ptxemu::emulator
