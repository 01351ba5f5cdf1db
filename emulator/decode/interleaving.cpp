#include "emulator/decode/interleaving.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "emulator/machine/block_state.h"

namespace ptxemu::emulator {
namespace {

void run_shuffled(const Op& op, BlockState& block, const LaneSet& lanes) {
  boost::container::small_vector<ThreadId, warp_size> threads;
  lanes.for_each_thread([&](ThreadId thread) { threads.push_back(thread); });
  std::ranges::sort(threads, {},
                    [&](ThreadId thread) { return scrambled(block.context.options.garbage_seed, thread.linear()); });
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
