// Barriers, fences, sleeping, and the other waits.
#include <atomic>

#include "emulator/decode/lowering.h"
#include "emulator/decode/program_builder.h"
#include "emulator/instructions/decoders.h"

namespace ptxemu::emulator {
namespace {

using Kind = exits::Barrier::Kind;

void run_nothing(const Op&, BlockState&, const LaneSet&) {}

void decode_cluster_barrier(Lowering& lowering) {
  lowering.take_any({"aligned", "release", "relaxed", "acquire"});
  if (lowering.take("wait")) return lowering.builder().end_segment_with(exits::ClusterWait{});
  lowering.take("arrive");
  lowering.builder().end_segment_with(exits::ClusterArrival{});
}

void decode_barrier(Lowering& lowering) {
  if (lowering.take("cluster")) return decode_cluster_barrier(lowering);
  lowering.take_any({"cta", "aligned", "sync", "red", "u32", "pred"});
  if (lowering.take("warp"))
    return lowering.emit_collective({Primitive::warp_barrier, &run_nothing}, lowering.source(0), {}, {});

  exits::Barrier exit{
      .kind = lowering
                  .take_choice<Kind>(
                      {{"arrive", Kind::arrive}, {"popc", Kind::count}, {"and", Kind::all}, {"or", Kind::any}})
                  .value_or(Kind::sync)};
  // A reduction has its result before the barrier's number and thread count, and its vote after them.
  const std::size_t first = exit.reduces() ? 1 : 0;
  exit.id = lowering.source(first);
  exit.threads = lowering.operand_count() > 2 * first + 1 ? lowering.source(first + 1) : lowering.constant(0);
  if (exit.reduces()) {
    exit.result = lowering.result(0);
    exit.vote = lowering.source(lowering.operand_count() - 1);
  }
  lowering.builder().end_segment_with(exit);
}

// A fence counts as a poll, since a loop may spin on plain loads with a fence to keep them from being hoisted.
void run_fence(const Op&, BlockState& block, const LaneSet&) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  ++block.polls;
}

// All proxies see the same memory, so the strongest fence serves for every kind.
void decode_fence(Lowering& lowering) {
  lowering.take_any({"sc", "acq_rel", "acquire", "release", "cta", "cluster", "gpu", "gl", "sys", "proxy", "alias",
                     "async", "async::generic", "tensormap::generic", "mbarrier_init", "sync_restrict::shared::cta",
                     "sync_restrict::shared::cluster"});
  lowering.take_space();
  lowering.emit({Primitive::fence, &run_fence}, {}, {});
}

void run_nanosleep(const Op&, BlockState& block, const LaneSet&) { block.yield_soon(); }

void decode_nanosleep(Lowering& lowering) {
  lowering.take_type();
  lowering.emit({Primitive::sleep, &run_nanosleep}, {}, {});
}

void decode_setmaxnreg(Lowering& lowering) {
  lowering.take_any({"inc", "dec", "sync", "aligned", "u32"});
  const std::uint64_t count = lowering.operand(0).terms.front().as<isa::Immediate>()->bits;
  lowering.builder().end_segment_with(exits::RegisterCount{static_cast<std::uint32_t>(count)});
}

// This does nothing, since a launch starts only when the previous one has ended.
void decode_griddepcontrol(Lowering& lowering) { lowering.take_any({"launch_dependents", "wait"}); }

// This does nothing, since performance monitors are not emulated.
void decode_pmevent(Lowering& lowering) { lowering.take("mask"); }

constexpr auto decoders = std::to_array<Decoder>({
    {Opcode::bar, decode_barrier},
    {Opcode::barrier, decode_barrier},
    {Opcode::membar, decode_fence},
    {Opcode::fence, decode_fence},
    {Opcode::nanosleep, decode_nanosleep},
    {Opcode::setmaxnreg, decode_setmaxnreg},
    {Opcode::griddepcontrol, decode_griddepcontrol},
    {Opcode::pmevent, decode_pmevent},
});

}  // namespace

Decoders synchronization_decoders() { return decoders; }

}  // namespace ptxemu::emulator
