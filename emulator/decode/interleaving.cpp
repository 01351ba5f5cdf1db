#include "emulator/decode/interleaving.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>

#include "emulator/machine/block_state.h"

namespace ptxemu::emulator {
namespace {

void run_shuffled(const Op& op, BlockState& block, const LaneSet& lanes) {
  boost::container::small_vector<ThreadId, warp_size> threads;
  lanes.for_each_thread([&](ThreadId thread) { threads.push_back(thread); });
  const std::uint64_t key = (2 * block.context.options.garbage_seed + 1) * 0x9e3779b97f4a7c15;
  std::ranges::sort(threads, {}, [key](ThreadId thread) {
    const std::uint64_t mixed = (thread.linear() + 1) * key;
    return (mixed ^ mixed >> 32) * key;
  });
  for (const ThreadId thread : threads) {
    LaneSet one;
    one.add(thread.warp, lane_bit[thread.lane]);
    op.slow_path(op, block, one);
  }
}

}  // namespace

void shuffle_atomics(std::span<Op> ops) {
  for (Op& op : ops) {
    const Primitive primitive = op.semantics.primitive;
    if (primitive == Primitive::atomic || primitive == Primitive::exchange) op.handler = &run_shuffled;
  }
}

}  // namespace ptxemu::emulator
