// Modifiers and small sequences of ops that several decoders share.
#include "emulator/instructions/arithmetic/common.h"

#include <algorithm>

#include "emulator/instructions/arithmetic/by_type.h"

namespace ptxemu::emulator {
namespace {

// A predicate is one row for the whole block, so this handles all warps at once.
template <Connective Kind>
void connect(const Op& op, BlockState& block, const LaneSet& lanes) {
  RegisterFile& file = block.registers;
  const Octet* const a = octets(file.block_row(op.sources[0].row));
  const Octet* const b = octets(file.block_row(op.sources[1].row));
  const LaneMask flip_a = op.sources[0].negated ? all_lanes : 0;
  const LaneMask flip_b = op.sources[1].negated ? all_lanes : 0;
  Octet* const result = octets(file.block_row(op.results[0].row));
  for (std::uint32_t i = 0; 8 * i < file.warps(); ++i) {
    const Octet x = a[i] ^ flip_a;
    const Octet y = b[i] ^ flip_b;
    const Octet value = Kind == Connective::conjunction ? x & y : Kind == Connective::disjunction ? x | y : x ^ y;
    result[i] ^= (result[i] ^ value) & octets(lanes.masks())[i];
  }
}

Operation operation_for(Connective connective, HostTarget host) {
  switch (connective) {
    case Connective::conjunction:
      return {Primitive::bit_and, compiled_for<&connect<Connective::conjunction>>(host),
              lane_function<bitwise::bit_and<bool>>};
    case Connective::disjunction:
      return {Primitive::bit_or, compiled_for<&connect<Connective::disjunction>>(host),
              lane_function<bitwise::bit_or<bool>>};
    case Connective::exclusive: break;
  }
  return {Primitive::bit_xor, compiled_for<&connect<Connective::exclusive>>(host),
          lane_function<bitwise::bit_xor<bool>>};
}

}  // namespace

bool on_floats(const isa::Instruction& instruction) {
  return std::ranges::any_of(instruction.mnemonic.types(), is_float);
}
bool on_integers(const isa::Instruction& instruction) { return !on_floats(instruction) && !sets_carry(instruction); }
bool sets_carry(const isa::Instruction& instruction) { return instruction.effects.writes_carry; }

std::optional<Rounding> take_rounding(Lowering& lowering) {
  using enum Rounding;
  return lowering.take_choice<Rounding>({{"rn", nearest_even}, {"rz", toward_zero}, {"rm", down}, {"rp", up}});
}

Comparison take_comparison(Lowering& lowering) {
  using enum Comparison;
  // clang-format off
  const auto comparison = lowering.take_choice<Comparison>({
      {"eq", eq}, {"ne", ne}, {"lt", lt}, {"le", le}, {"gt", gt}, {"ge", ge},
      {"lo", lt}, {"ls", le}, {"hi", gt}, {"hs", ge},
      {"equ", equ}, {"neu", neu}, {"ltu", ltu}, {"leu", leu}, {"gtu", gtu}, {"geu", geu}, {"num", num}, {"nan", nan}});
  // clang-format on
  if (!comparison) lowering.unsupported();
  return *comparison;
}

bitwise::Excess take_excess(Lowering& lowering) {
  using enum bitwise::Excess;
  return lowering.take_choice<bitwise::Excess>({{"clamp", clamp}, {"wrap", wrap}}).value_or(clamp);
}

std::optional<std::uint64_t> immediate(const Lowering& lowering, std::size_t index) {
  const isa::Operand& operand = lowering.operand(index);
  const auto* constant = operand.terms.front().as<isa::Immediate>();
  if (constant == nullptr || operand.offset != 0) return std::nullopt;
  return bitwise::low_bits(constant->bits_as(operand.type), isa::bits_of(operand.type));
}

Slot compute(Lowering& lowering, const Operation& operation, const Slots& sources, std::uint8_t words,
             Settings settings) {
  const Slot result = lowering.temporary(words);
  lowering.emit(operation, {result}, sources, settings);
  return result;
}

Slot field_of(Lowering& lowering, Slot word, std::uint32_t index, std::uint32_t width) {
  if (index == 0) return word;  // its readers use only the low bits
  return compute(lowering, lowering.vectorized<bitwise::shr_by<std::uint32_t>>(Primitive::shr_by), {word}, 1,
                 Settings(index * width));
}

void emit_fields(Lowering& lowering, Slot result, const Slots& lowest_first, std::uint32_t width) {
  Slot so_far = lowest_first.front();
  for (std::uint32_t i = 1; i < lowest_first.size(); ++i) {
    const Slot joined = i + 1 == lowest_first.size() ? result : lowering.temporary();
    lowering.emit(lowering.vectorized<bitwise::bfi<std::uint32_t>>(Primitive::bfi), {joined},
                  {lowest_first[i], so_far, lowering.constant(i * width), lowering.constant(width)});
    so_far = joined;
  }
}

std::optional<Connective> take_connective(Lowering& lowering) {
  using enum Connective;
  return lowering.take_choice<Connective>({{"and", conjunction}, {"or", disjunction}, {"xor", exclusive}});
}

void emit_connective(Lowering& lowering, Connective connective, Slot result, Slot a, Slot b) {
  lowering.emit(operation_for(connective, lowering.host()), {result}, {a, b});
}

}  // namespace ptxemu::emulator
