// mbarrier and cp.async.
#include <fmt/core.h>

#include <cstring>

#include "emulator/decode/lowering.h"
#include "emulator/instructions/decoders.h"
#include "emulator/instructions/memory/warp_access.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/observation.h"
#include "emulator/semantics/mbarrier.h"

namespace ptxemu::emulator {
namespace {

using isa::Space;

std::byte* host_pointer(Machine& machine, const Request& request) {
  if (machine.observation) machine.observation->access(request);
  const Window window = machine.window_of(request);
  return window.host + (request.address - window.start);
}

// What one instruction does to an mbarrier, in this order.
struct BarrierSteps {
  Space space = Space::generic;
  bool initialize = false;
  bool invalidate = false;
  bool complete_copies = false;
  // The operand is added to the transaction count with this sign, and then is not the count of arrivals.
  std::int8_t transactions = 0;
  bool drop = false;
  bool arrive = false;
  bool test_state = false;
  bool test_parity = false;
};

// Returns the instruction's result.
std::uint64_t take_steps(const BarrierSteps& steps, Mbarrier& barrier, std::uint64_t operand, ThreadId thread) {
  const auto require = [&](bool condition, std::string_view complaint) {
    if (!condition) throw Fault(isa::ErrorKind::trap, thread, std::string(complaint));
  };
  if (steps.initialize) {
    require(operand >= 1 && operand <= Mbarrier::most, "an mbarrier's count must be from 1 to 2^20 - 1");
    barrier = Mbarrier::expecting(static_cast<std::uint32_t>(operand));
    return 0;
  }
  require(barrier.is_valid(), "the mbarrier is not initialised");
  if (steps.invalidate) barrier = {};
  if (steps.test_state) return barrier.has_completed(Mbarrier::from_bits(operand).phase()) ? 1 : 0;
  if (steps.test_parity) return barrier.has_completed(operand % 2 != 0) ? 1 : 0;
  const std::uint64_t before = barrier.bits();
  if (steps.transactions != 0) barrier.add_transactions(steps.transactions * static_cast<std::int32_t>(operand));
  if (steps.arrive) {
    const std::uint64_t count = steps.transactions != 0 ? 1 : operand;
    require(count <= barrier.pending(), "more arrivals at an mbarrier than its phase expects");
    barrier.arrive(static_cast<std::uint32_t>(count), steps.drop);
  }
  return before;
}

void run_mbarrier(const Op& op, Machine& machine, const LaneSet& lanes) {
  const auto steps = op.settings.as<BarrierSteps>();
  const bool tests = steps.test_state || steps.test_parity;
  machine.signalled |= !tests;
  bool must_wait = false;
  lanes.for_each_thread([&](ThreadId thread) {
    const Request request{thread, steps.space, machine.registers.read(thread, op.sources[0]), 8, Access::atomic};
    std::byte* const object = host_pointer(machine, request);
    if (steps.complete_copies) machine.async_copies.flush(thread);
    Mbarrier barrier;
    std::memcpy(static_cast<void*>(&barrier), object, sizeof(barrier));
    const std::uint64_t result = take_steps(steps, barrier, machine.registers.read(thread, op.sources[1]), thread);
    std::memcpy(object, &barrier, sizeof(barrier));
    machine.registers.write(thread, op.results[0], result);
    must_wait |= tests && result == 0;
  });
  if (must_wait) machine.yield_soon();
}

std::uint32_t pending_count(std::uint64_t state) { return Mbarrier::from_bits(state).pending(); }

void decode_mbarrier(Lowering& lowering) {
  lowering.take_type();
  if (lowering.take("pending_count")) return lowering.emit(Lowering::scalar<pending_count>());
  take_ordering(lowering);
  lowering.take("noComplete");
  BarrierSteps steps{
      .space = lowering.take_space(),
      .initialize = lowering.take("init"),
      .invalidate = lowering.take("inval"),
      .transactions = lowering.take_choice<std::int8_t>({{"expect_tx", 1}, {"complete_tx", -1}}).value_or(0),
      .drop = lowering.take("arrive_drop")};
  steps.arrive = steps.drop || lowering.take("arrive");
  const bool tests = lowering.take("test_wait") || lowering.take("try_wait");
  steps.test_parity = tests && lowering.take("parity");
  steps.test_state = tests && !steps.test_parity;

  const std::size_t address = steps.arrive || tests ? 1 : 0;
  const Slot operand = lowering.operand_count() > address + 1 ? lowering.source(address + 1) : lowering.constant(1);
  lowering.emit(&run_mbarrier, {address == 1 ? lowering.result(0) : lowering.temporary()},
                {lowering.address(address), operand}, Settings(steps));
}

// The sources are the two addresses, the size, how much of it to read, and whether to read nothing.
void run_copy(const Op& op, Machine& machine, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) {
    const auto source = [&](std::size_t index) { return machine.registers.read(thread, op.sources[index]); };
    const auto size = static_cast<std::uint32_t>(source(2));
    const std::uint64_t read = source(4) != 0 ? 0 : source(3);
    if (read > size) {
      throw Fault(isa::ErrorKind::trap, thread,
                  fmt::format("cp.async is to read {} bytes for a copy of {}", read, size));
    }
    AsyncCopies::Copy copy{host_pointer(machine, {thread, Space::shared, source(0), size, Access::store}), size};
    if (read == size || (read != 0 && source(1) % size != 0)) {
      machine.load(thread, Space::global, source(1), std::span(copy.data).first(size));
    } else {
      // Only the bytes that are read have to exist.
      for (std::size_t i = 0; i < read; ++i) machine.load(thread, Space::global, source(1) + i, {&copy.data[i], 1});
    }
    machine.async_copies.issue(thread, copy);
    machine.count_traffic(Space::shared, Access::store, size);
  });
}

void run_commit(const Op&, Machine& machine, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) { machine.async_copies.commit(thread); });
}

void run_wait(const Op& op, Machine& machine, const LaneSet& lanes) {
  lanes.for_each_thread(
      [&](ThreadId thread) { machine.async_copies.wait(thread, machine.registers.read(thread, op.sources[0])); });
}

void decode_copy(Lowering& lowering) {
  lowering.take_space();
  lowering.take_space();
  const std::size_t operands =
      lowering.operand_count() - (lowering.instruction().mnemonic.has("L2::cache_hint") ? 1 : 0);
  take_ordering(lowering);
  Slots sources{lowering.address(0), lowering.address(1), lowering.source(2), lowering.source(2),
                lowering.constant_predicate(false)};
  if (operands > 3) {
    const Slot limit = lowering.source(3);
    sources[limit.is_predicate() ? 4 : 3] = limit;
  }
  lowering.emit(&run_copy, {}, std::move(sources));
}

void decode_cp(Lowering& lowering) {
  const isa::Mnemonic& mnemonic = lowering.instruction().mnemonic;
  if (!lowering.take("async") || mnemonic.has("bulk")) lowering.unsupported();
  if (lowering.take("commit_group")) return lowering.emit(&run_commit, {}, {});
  if (lowering.take("wait_group")) return lowering.emit(&run_wait, {}, {lowering.source(0)});
  if (lowering.take("wait_all")) {
    lowering.emit(&run_commit, {}, {});
    return lowering.emit(&run_wait, {}, {lowering.constant(0)});
  }
  if (!lowering.take("mbarrier")) return decode_copy(lowering);
  // The copies complete at once. Without .noinc, the arrival then cancels the increment that came with it.
  lowering.take_any({"arrive", "b64"});
  const BarrierSteps steps{.space = lowering.take_space(), .complete_copies = true, .arrive = lowering.take("noinc")};
  lowering.emit(&run_mbarrier, {lowering.temporary()}, {lowering.address(0), lowering.constant(1)}, Settings(steps));
}

constexpr auto decoders = std::to_array<Decoder>({{"mbarrier", decode_mbarrier}, {"cp", decode_cp}});

}  // namespace

Decoders asynchronous_decoders() { return decoders; }

}  // namespace ptxemu::emulator
