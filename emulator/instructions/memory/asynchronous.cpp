// mbarrier and cp.async.
#include <fmt/core.h>

#include <cstring>

#include "emulator/decode/lowering.h"
#include "emulator/instructions/decoders.h"
#include "emulator/instructions/memory/warp_access.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/mbarrier_site.h"
#include "emulator/machine/observation.h"
#include "emulator/machine/transfers.h"
#include "emulator/semantics/mbarrier.h"

namespace ptxemu::emulator {
namespace {

using isa::Space;
using MbarrierAction = MbarrierEvent::Kind;

// What one instruction does to an mbarrier, in this order.
struct BarrierSteps {
  Space space = Space::generic;
  bool cluster_wide = false;
  bool initialize = false;
  bool invalidate = false;
  bool complete_copies = false;
  // The operand is added to the transaction count with this sign, and then is not the count of arrivals.
  std::int8_t transactions = 0;
  bool drop = false;
  bool arrive = false;
  bool must_not_complete = false;
  bool test_state = false;
  bool test_parity = false;

  bool tests() const { return test_state || test_parity; }
  bool works_remotely() const { return !complete_copies && (arrive || transactions != 0); }
};

// Returns the instruction's result.
std::uint64_t take_steps(const BarrierSteps& steps, Mbarrier& barrier, std::uint64_t operand, ThreadId thread) {
  const auto require = [&](bool condition, std::string_view complaint) {
    if (!condition) throw Fault(support::ErrorKind::trap, thread, std::string(complaint));
  };
  if (steps.initialize) {
    require(operand >= 1 && operand <= Mbarrier::most, "an mbarrier's count must be from 1 to 2^20 - 1");
    barrier = Mbarrier::expecting(static_cast<std::uint32_t>(operand));
    return 0;
  }
  require(barrier.is_valid(), "the mbarrier is not initialised");
  if (steps.invalidate) barrier = {};
  const std::uint64_t before = barrier.bits();
  if (steps.transactions != 0) {
    require(operand <= Mbarrier::most, "an mbarrier's transaction count must be at most 2^20 - 1");
    barrier.add_transactions(steps.transactions * static_cast<std::int32_t>(operand));
  }
  if (steps.arrive) {
    const std::uint64_t count = steps.transactions != 0 ? 1 : operand;
    require(count <= barrier.pending(), "more arrivals at an mbarrier than its phase expects");
    barrier.arrive(static_cast<std::uint32_t>(count), steps.drop);
    require(!steps.must_not_complete || barrier.phase() == Mbarrier::from_bits(before).phase(),
            "an arrival with .noComplete completes the mbarrier's phase");
  }
  return before;
}

MbarrierSite find_barrier(BlockState& block, const Request& request, const BarrierSteps& steps) {
  if (block.memory.resolve(request).space != Space::shared) {
    throw Fault(support::ErrorKind::trap, request.thread, "an mbarrier must be in shared memory");
  }
  if (block.observation) block.observation->access(request);
  const MbarrierSite site = MbarrierSite::find(block, request);
  if (!steps.works_remotely() && site.owner != &block) {
    throw Fault(support::ErrorKind::trap, request.thread, "this is another block's mbarrier",
                "those take only arrivals and transaction counts");
  }
  return site;
}

std::uint64_t change(BlockState& block, ThreadId thread, const MbarrierSite& site, const BarrierSteps& steps,
                     std::uint64_t operand) {
  if (steps.complete_copies) block.async_copies.flush(thread);
  const Mbarrier before = site.state();
  Mbarrier after = before;
  const std::uint64_t result = take_steps(steps, after, operand, thread);
  after.store_to(site.object);
  block.signalled = true;
  if (steps.initialize) site.announce(block, thread, MbarrierAction::initialize);
  if (steps.complete_copies) site.announce(block, thread, MbarrierAction::attach);
  if (steps.arrive) site.announce(block, thread, MbarrierAction::arrive);
  if (!steps.initialize && !steps.invalidate && after.phase() != before.phase()) {
    site.announce(block, thread, MbarrierAction::complete_phase);
  }
  return result;
}

bool test(BlockState& block, ThreadId thread, const MbarrierSite& site, bool parity) {
  if (!site.state().is_valid()) throw Fault(support::ErrorKind::trap, thread, "the mbarrier is not initialised");
  if (!site.state().has_completed(parity) && block.transfers) block.transfers->complete_phase(site);
  if (site.state().has_completed(parity)) {
    site.announce(block, thread, MbarrierAction::pass);
    return true;
  }
  block.awaited_mbarrier = site.state().bits();
  block.yield_soon();
  return false;
}

void run_mbarrier(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto& steps = op.settings.as<BarrierSteps>();
  if (steps.tests()) block.awaited_mbarrier.reset();
  lanes.for_each_thread([&](ThreadId thread) {
    const std::uint64_t address = block.registers.read(thread, op.sources[0]);
    const std::uint64_t operand = block.registers.read(thread, op.sources[1]);
    const MbarrierSite site = find_barrier(
        block, {thread, steps.space, address, sizeof(Mbarrier), Access::atomic, steps.cluster_wide}, steps);
    const bool parity = steps.test_state ? Mbarrier::from_bits(operand).phase() : operand % 2 != 0;
    block.registers.write(
        thread, op.results[0],
        steps.tests() ? std::uint64_t{test(block, thread, site, parity)} : change(block, thread, site, steps, operand));
  });
}

std::uint32_t pending_count(std::uint64_t state) { return Mbarrier::from_bits(state).pending(); }

void decode_mbarrier(Lowering& lowering) {
  lowering.take_type();
  if (lowering.take("pending_count")) return lowering.emit(Lowering::scalar<pending_count>(Primitive::pending_count));
  take_ordering(lowering);
  BarrierSteps steps{
      .space = lowering.take_space(),
      .cluster_wide = lowering.instruction().mnemonic.has("shared::cluster"),
      .initialize = lowering.take("init"),
      .invalidate = lowering.take("inval"),
      .transactions = lowering.take_choice<std::int8_t>({{"expect_tx", 1}, {"complete_tx", -1}}).value_or(0),
      .drop = lowering.take("arrive_drop")};
  steps.arrive = steps.drop || lowering.take("arrive");
  steps.must_not_complete = lowering.take("noComplete");
  const bool tests = lowering.take("test_wait") || lowering.take("try_wait");
  steps.test_parity = tests && lowering.take("parity");
  steps.test_state = tests && !steps.test_parity;

  const std::size_t address = steps.arrive || tests ? 1 : 0;
  const Slot operand = lowering.operand_count() > address + 1 ? lowering.source(address + 1) : lowering.constant(1);
  lowering.emit({Primitive::mbarrier, &run_mbarrier}, {address == 1 ? lowering.result(0) : lowering.temporary()},
                {lowering.address(address), operand}, Settings(steps));
}

// The bytes that are not read are filled with zeros.
void announce_copy(const Observation& observation, const Request& to, const Request& from) {
  if (from.size != 0) observation.copy({to.thread, to.space, to.address, from.size, to.access}, from);
  if (from.size != to.size)
    observation.access({to.thread, to.space, to.address + from.size, to.size - from.size, to.access});
}

// The sources are the two addresses, the size, how much of it to read, and whether to read nothing.
void run_copy(const Op& op, BlockState& block, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) {
    const auto source = [&](std::size_t index) { return block.registers.read(thread, op.sources[index]); };
    const auto size = static_cast<std::uint32_t>(source(2));
    const std::uint64_t read = source(4) != 0 ? 0 : source(3);
    if (read > size) {
      throw Fault(support::ErrorKind::trap, thread,
                  fmt::format("cp.async is to read {} bytes for a copy of {}", read, size));
    }
    const Request to{thread, Space::shared, source(0), size, Access::store};
    const Request from{thread, Space::global, source(1), static_cast<std::uint32_t>(read), Access::load};
    if (block.observation) announce_copy(*block.observation, to, from);
    AsyncCopies::Copy copy{block.bytes_of(to, size), size};
    // Only the bytes that are read have to exist.
    if (read != 0) std::memcpy(copy.data.data(), block.bytes_of(from, size), read);
    block.async_copies.issue(thread, copy);
    block.count_traffic(Space::shared, Access::store, size);
  });
}

void run_commit(const Op&, BlockState& block, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) { block.async_copies.commit(thread); });
}

void run_wait(const Op& op, BlockState& block, const LaneSet& lanes) {
  lanes.for_each_thread(
      [&](ThreadId thread) { block.async_copies.wait(thread, block.registers.read(thread, op.sources[0])); });
}

void decode_copy(Lowering& lowering) {
  lowering.take_space();
  lowering.take_space();
  const std::size_t operands =
      lowering.operand_count() - (lowering.instruction().mnemonic.has("L2::cache_hint") ? 1 : 0);
  take_ordering(lowering);
  Slots sources{lowering.address(0, isa::Space::shared), lowering.address(1, isa::Space::global), lowering.source(2),
                lowering.source(2), lowering.constant_predicate(false)};
  if (operands > 3) {
    const Slot limit = lowering.source(3);
    sources[limit.is_predicate() ? 4 : 3] = limit;
  }
  lowering.emit({Primitive::copy_async, &run_copy}, {}, std::move(sources));
}

void decode_cp(Lowering& lowering) {
  lowering.take("async");
  if (lowering.take("commit_group")) return lowering.emit({Primitive::commit_copies, &run_commit}, {}, {});
  if (lowering.take("wait_group"))
    return lowering.emit({Primitive::wait_for_copies, &run_wait}, {}, {lowering.source(0)});
  if (lowering.take("wait_all")) {
    lowering.emit({Primitive::commit_copies, &run_commit}, {}, {});
    return lowering.emit({Primitive::wait_for_copies, &run_wait}, {}, {lowering.constant(0)});
  }
  if (!lowering.take("mbarrier")) return decode_copy(lowering);
  // The copies complete at once. Without .noinc, the arrival cancels its own increment of the pending count, so both
  // are skipped.
  lowering.take_any({"arrive", "b64"});
  const BarrierSteps steps{.space = lowering.take_space(), .complete_copies = true, .arrive = lowering.take("noinc")};
  lowering.emit({Primitive::mbarrier, &run_mbarrier}, {lowering.temporary()},
                {lowering.address(0), lowering.constant(1)}, Settings(steps));
}

constexpr auto decoders = std::to_array<Decoder>({{Opcode::mbarrier, decode_mbarrier}, {Opcode::cp, decode_cp}});

}  // namespace

Decoders asynchronous_decoders() { return decoders; }

}  // namespace ptxemu::emulator
