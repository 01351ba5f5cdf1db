// Instructions through which a warp's lanes see each other: shfl, vote, match, redux, elect and activemask.
// The member mask is each op's last source.
#include "emulator/decode/lowering.h"
#include "emulator/instructions/control/permute.h"
#include "emulator/instructions/decoders.h"
#include "emulator/machine/garbage.h"
#include "emulator/semantics/bitwise.h"
#include "emulator/semantics/float/floating.h"
#include "emulator/semantics/integer.h"
#include "emulator/semantics/shuffle.h"

namespace ptxemu::emulator {
namespace {

// The source lane of each lane of a warp.
template <ShuffleMode Mode>
struct Routes {
  Routes(const Row& b, const Row& c) {
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      const ShuffleSource source = shuffle_source<Mode>(lane, b[lane], c[lane]);
      sources[lane] = source.lane;
      in_range |= lane_bit[lane] & (source.in_range ? ~0U : 0U);
    }
  }

  Row sources;
  LaneMask in_range = 0;
};

template <ShuffleMode Mode, HostTarget Host>
void run_shuffle(const Op& op, BlockState& block, const LaneSet& lanes) {
  RegisterFile& file = block.registers;
  const bool routes_vary =
      ((file.state_of(op.sources[1]).flags | file.state_of(op.sources[2]).flags) & RegisterState::varying) != 0;
  const Column a = file.source(op.sources[0]);
  const Column b = file.source(op.sources[1]);
  const Column c = file.source(op.sources[2]);
  Row* const results = file.target(op.results[0], file.is_everyone(lanes));
  Routes<Mode> routes(b[0], c[0]);
  for (const std::uint32_t warp : lanes.warps()) {
    if (routes_vary) routes = {b[warp], c[warp]};
    // An idle lane's value is undefined. It reads as garbage, since its register's contents would depend on the
    // allocation.
    Row values;
    if (lanes[warp] != all_lanes) {
      Garbage(block.context.options.garbage_seed, Garbage::Stream::idle_lanes).fill({&values, 1});
      blend_lanes(values, a[warp], lanes[warp]);
    }
    Row result;
    permute<Host>(result, lanes[warp] == all_lanes ? a[warp] : values, routes.sources);
    copy_lanes(results[warp], result, lanes[warp]);
    file.set_predicate(warp, op.results[1], routes.in_range, lanes[warp]);
  }
}

template <ShuffleMode Mode>
Handler shuffle_handler(HostTarget host) {
  return for_host(host, []<HostTarget Host>() { return copy_for<&run_shuffle<Mode, Host>, Host>; });
}

// Lanes that execute an op together and name the same member mask.
struct MemberGroup {
  RegisterFile& registers;
  std::uint32_t warp = 0;
  LaneMask lanes = 0;
  // The lanes that the mask names and that have not exited.
  LaneMask members = 0;

  std::uint64_t read(std::uint32_t lane, Slot slot) const { return registers.read({warp, lane}, slot); }
  // `slot` is a word or a predicate.
  void write(Slot slot, std::uint32_t value, LaneMask which = all_lanes) const {
    if (slot.is_predicate()) return registers.set_predicate(warp, slot, value != 0 ? all_lanes : 0, lanes & which);
    Row row;
    row.fill(value);
    copy_lanes(registers.row(warp, slot), row, lanes & which);
  }
};

template <void (*Run)(const Op&, const MemberGroup&)>
void by_group(const Op& op, BlockState& block, const LaneSet& lanes) {
  for (const std::uint32_t warp : lanes.warps()) {
    const Row masks = block.registers.source(op.sources.back())[warp];
    for (LaneMask left = lanes[warp]; left != 0;) {
      const LaneMask mask = masks[*SetBits(left)];
      const LaneMask group = left & lanes_holding(masks, mask);
      Run(op, {block.registers, warp, group, group & mask});
      left &= ~group;
    }
  }
}

enum class Vote : std::uint8_t { all, any, uniform, ballot };

void run_vote(const Op& op, const MemberGroup& group) {
  const LaneMask ayes = group.registers.predicate(group.warp, op.sources[0]) & group.members;
  switch (op.settings.as<Vote>()) {
    case Vote::all: return group.write(op.results[0], ayes == group.members ? 1 : 0);
    case Vote::uniform: return group.write(op.results[0], ayes == 0 || ayes == group.members ? 1 : 0);
    case Vote::any:
    case Vote::ballot: return group.write(op.results[0], ayes);
  }
}

LaneMask lanes_equal_to(std::uint32_t lane, const Op& op, const MemberGroup& group) {
  return group.registers.lanes_holding(group.warp, op.sources[0], group.read(lane, op.sources[0]));
}

void run_match_any(const Op& op, const MemberGroup& group) {
  for (LaneMask left = group.lanes; left != 0;) {
    const LaneMask equal = left & lanes_equal_to(*SetBits(left), op, group);
    group.write(op.results[0], equal & group.members, equal);
    left &= ~equal;
  }
}

void run_match_all(const Op& op, const MemberGroup& group) {
  const bool agree = (group.members & ~lanes_equal_to(*SetBits(group.lanes), op, group)) == 0;
  group.write(op.results[0], agree ? group.members : 0);
  group.write(op.results[1], agree ? 1 : 0);
}

template <class T, T (*Combine)(T, T)>
void run_reduction(const Op& op, const MemberGroup& group) {
  const Row& values = group.registers.row(group.warp, op.sources[0]);
  const LaneMask members = group.members != 0 ? group.members : group.lanes;
  T total = std::bit_cast<T>(values[*SetBits(members)]);
  // Combining a float with itself makes a NaN canonical.
  for (const std::uint32_t lane : SetBits(std::floating_point<T> ? members : members & (members - 1))) {
    total = Combine(total, std::bit_cast<T>(values[lane]));
  }
  group.write(op.results[0], std::bit_cast<std::uint32_t>(total));
}

void run_elect(const Op& op, const MemberGroup& group) {
  const std::uint32_t leader = *SetBits(group.members != 0 ? group.members : group.lanes);
  group.write(op.results[0], leader);
  group.write(op.results[1], 0);
  group.write(op.results[1], 1, lane_bit[leader]);
}

void run_activemask(const Op& op, const MemberGroup& group) { group.write(op.results[0], group.lanes); }

// Without .sync, the members are the lanes that happen to be together.
void emit_for_members(Lowering& lowering, const Operation& operation, Slots results, Slots sources,
                      Settings settings = {}) {
  if (!lowering.take("sync")) {
    sources.push_back(lowering.constant(all_lanes));
    return lowering.emit(operation, std::move(results), std::move(sources), settings);
  }
  const Slot members = lowering.source(lowering.operand_count() - 1);
  sources.push_back(members);
  lowering.emit_collective(operation, members, std::move(results), std::move(sources), settings);
}

void decode_shfl(Lowering& lowering) {
  lowering.take_type();
  const HostTarget host = lowering.host();
  const Operation shuffle = *lowering.take_choice<Operation>(
      {{"up", {Primitive::shuffle_up, shuffle_handler<ShuffleMode::up>(host)}},
       {"down", {Primitive::shuffle_down, shuffle_handler<ShuffleMode::down>(host)}},
       {"bfly", {Primitive::shuffle_butterfly, shuffle_handler<ShuffleMode::butterfly>(host)}},
       {"idx", {Primitive::shuffle_index, shuffle_handler<ShuffleMode::index>(host)}}});
  emit_for_members(lowering, shuffle, {lowering.result(0), lowering.predicate_result()},
                   {lowering.source(1), lowering.source(2), lowering.source(3)});
}

void decode_vote(Lowering& lowering) {
  lowering.take_type();
  const Vote vote = *lowering.take_choice<Vote>(
      {{"all", Vote::all}, {"any", Vote::any}, {"uni", Vote::uniform}, {"ballot", Vote::ballot}});
  emit_for_members(
      lowering,
      {vote == Vote::ballot ? Primitive::ballot : Primitive::vote, compiled_for<&by_group<run_vote>>(lowering.host())},
      {lowering.result(0)}, {lowering.source(1)}, Settings(vote));
}

void decode_match(Lowering& lowering) {
  lowering.take_type();
  const Operation match = *lowering.take_choice<Operation>({{"any", {Primitive::match_any, by_group<run_match_any>}},
                                                            {"all", {Primitive::match_all, by_group<run_match_all>}}});
  emit_for_members(lowering, match, {lowering.result(0), lowering.predicate_result()}, {lowering.source(1)});
}

template <class T, T (*Combine)(T, T)>
constexpr Handler reduction = by_group<run_reduction<T, Combine>>;

template <class T>
Handler integer_reduction(Lowering& lowering) {
  using Word = std::uint32_t;
  return *lowering.take_choice<Handler>({{"add", reduction<Word, integer::add>},
                                         {"min", reduction<T, integer::min>},
                                         {"max", reduction<T, integer::max>},
                                         {"and", reduction<Word, bitwise::bit_and>},
                                         {"or", reduction<Word, bitwise::bit_or>},
                                         {"xor", reduction<Word, bitwise::bit_xor>}});
}

template <float (*Extreme)(float, float)>
float or_nan(float a, float b) {
  return floating::keep_nan(Extreme(a, b), a, b);
}

template <float (*Extreme)(float, float)>
Handler float_reduction(Lowering& lowering) {
  return lowering.take("NaN") ? reduction<float, or_nan<Extreme>> : reduction<float, Extreme>;
}

void decode_redux(Lowering& lowering) {
  const isa::Type type = lowering.take_type();
  Slot value = lowering.source(1);
  if (lowering.take("abs")) {
    const Slot magnitude = lowering.temporary();
    lowering.emit(lowering.vectorized<floating::abs<float>>(Primitive::fabs), {magnitude},
                  {std::exchange(value, magnitude)});
  }
  Handler handler = nullptr;
  if (type != isa::Type::f32) {
    handler =
        type == isa::Type::s32 ? integer_reduction<std::int32_t>(lowering) : integer_reduction<std::uint32_t>(lowering);
  } else if (lowering.take("min")) {
    handler = float_reduction<floating::min>(lowering);
  } else if (lowering.take("max")) {
    handler = float_reduction<floating::max>(lowering);
  }
  emit_for_members(lowering, {Primitive::reduce_lanes, handler}, {lowering.result(0)}, {value});
}

void decode_elect(Lowering& lowering) {
  emit_for_members(lowering, {Primitive::elect, by_group<run_elect>}, {lowering.result(0), lowering.predicate_result()},
                   {});
}

void decode_activemask(Lowering& lowering) {
  lowering.take_type();
  emit_for_members(lowering, {Primitive::active_mask, by_group<run_activemask>}, {lowering.result(0)}, {});
}

constexpr auto decoders = std::to_array<Decoder>({
    {Opcode::shfl, decode_shfl},
    {Opcode::vote, decode_vote},
    {Opcode::match, decode_match},
    {Opcode::redux, decode_redux},
    {Opcode::elect, decode_elect},
    {Opcode::activemask, decode_activemask},
});

}  // namespace

Decoders warp_decoders() { return decoders; }

}  // namespace ptxemu::emulator
