// The steps of machine instructions that PTX has no instruction for. isa/table/rows/machine_steps.h says what they do.
#include "emulator/decode/program_builder.h"
#include "emulator/instructions/arithmetic/by_type.h"
#include "emulator/instructions/decoders.h"
#include "emulator/machine/fast_paths.h"
#include "emulator/machine/observation.h"
#include "emulator/semantics/float/special_functions.h"
#include "emulator/semantics/integer.h"
#include "isa/machine_code.h"

namespace ptxemu::emulator {
namespace {

void decode_carrying(Lowering& lowering, bool subtracts) {
  using Words = Types<std::uint32_t, WordPair>;
  const isa::Type type = lowering.take_type();
  lowering.emit(
      subtracts ? vectorized_for<Words>(lowering, Primitive::subc, type, []<class T>() { return &integer::subc<T>; })
                : vectorized_for<Words>(lowering, Primitive::addc, type, []<class T>() { return &integer::addc<T>; }),
      {lowering.result(0), lowering.result(1)}, {lowering.source(2), lowering.source(3), lowering.source(4)});
  if (type == isa::Type::u32) lowering.add_fast_path(fast_path::with_carry(subtracts));
}

// The fast path needs normal operands, a normal reciprocal, and room below the quotient for its residue. A GPU's own
// bounds are not known, but any wider set gives the same quotients.
bool needs_slow_division(std::uint32_t a, std::uint32_t b) {
  const auto exponent_of = [](std::uint32_t bits) { return static_cast<std::int32_t>(bits >> 23 & 0xff) - 127; };
  const std::int32_t x = exponent_of(a);
  const std::int32_t y = exponent_of(b);
  return (x <= -103) | (x >= 128) | (y <= -126) | (y >= 125) | (x - y >= 127) | (x - y <= -125);
}

void fill_lanes(RegisterFile& file, std::uint32_t warp, Slot slot, std::uint32_t value, LaneMask lanes) {
  Row row;
  fill_row(row, value);
  copy_lanes(file.row(warp, slot), row, lanes);
}

void run_live_lanes(const Op& op, BlockState& block, const LaneSet& lanes) {
  for (const std::uint32_t warp : lanes.warps())
    fill_lanes(block.registers, warp, op.results[0], (*block.live)[warp], lanes[warp]);
}

void run_first_lane(const Op& op, BlockState& block, const LaneSet& lanes) {
  RegisterFile& file = block.registers;
  const RegisterState& source = file.state_of(op.sources[0]);
  if ((source.flags & RegisterState::varying) == 0 && file.is_everyone(lanes))
    return file.set_uniform(op.results[0], source.tag.base);
  for (const std::uint32_t warp : lanes.warps()) {
    const LaneMask chosen = lanes[warp] & file.predicate(warp, op.sources[1]);
    const std::uint32_t value = file.source(op.sources[0])[warp][*SetBits(chosen != 0 ? chosen : lanes[warp])];
    fill_lanes(file, warp, op.results[0], value, lanes[warp]);
  }
}

void run_yield(const Op&, BlockState& block, const LaneSet&) { ++block.polls; }

// The low word holds 2^30 less the expected count. The high one holds the phase, and below it the negated pending
// count.
void run_arrive(const Op& op, BlockState& block, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) {
    const Request request{thread, isa::Space::shared, block.registers.read(thread, op.sources[0]), 8, Access::atomic};
    if (block.observation) block.observation->access(request);
    std::byte* const object = block.bytes_of(request, 8);
    WordPair words;
    std::memcpy(&words, object, sizeof(words));
    block.registers.write(thread, op.results[0], from_words<std::uint64_t>(words));
    if (++words.high << 1 == 0) words.high += words.low + (1U << 30);
    std::memcpy(object, &words, sizeof(words));
  });
  block.signalled = true;
}

void decode_branch(Lowering& lowering) {
  const isa::Function& function = *lowering.builder().routine().function;
  exits::Switch exit{lowering.source(0)};
  const std::uint32_t table = lowering.operand(1).terms.front().as<isa::Symbol>()->index;
  for (const isa::LabelId label : function.branch_tables[table].targets)
    exit.keys.push_back(function.body[function.labels[label].position].machine->offset);
  lowering.builder().end_segment_with(std::move(exit));
}

void decode_step(Lowering& lowering) {
  if (const auto subtracts = lowering.take_choice<bool>({{"addc", false}, {"subc", true}}))
    return decode_carrying(lowering, *subtracts);
  if (lowering.take("yield")) return lowering.emit({Primitive::sleep, &run_yield}, {}, {});

  lowering.take_type();
  if (lowering.take("sin")) return lowering.emit(lowering.vectorized<special::sin>(Primitive::sin));
  if (lowering.take("cos")) return lowering.emit(lowering.vectorized<special::cos>(Primitive::cos));
  if (lowering.take("check_division"))
    return lowering.emit(lowering.vectorized<needs_slow_division>(Primitive::check_division));
  if (lowering.take("live_lanes")) return lowering.emit({Primitive::active_mask, &run_live_lanes});
  if (lowering.take("first_lane"))
    return lowering.emit({Primitive::first_lane, compiled_for<&run_first_lane>(lowering.host())});
  if (lowering.take("branch")) return decode_branch(lowering);
  if (lowering.take("return")) return lowering.builder().end_segment_with(exits::Return{lowering.source(0)});
  if (lowering.take("call")) return lowering.builder().end_segment_with(exits::Call{lowering.source(0), {}, {}});
  if (lowering.take("arrive")) {
    lowering.take_space();
    lowering.emit({Primitive::mbarrier, &run_arrive}, {lowering.result(0)}, {lowering.address(1)});
  }
}

}  // namespace

Decoders machine_step_decoders() {
  static constexpr auto decoders = std::to_array<Decoder>({{Opcode::step, decode_step}});
  return decoders;
}

}  // namespace ptxemu::emulator
