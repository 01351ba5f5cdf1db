#include "verify/inputs/undefined_arithmetic.h"

#include <cstdint>
#include <utility>

#include "emulator/machine/lanes.h"
#include "isa/opcode.h"

namespace ptxemu::verify {
namespace {

using isa::Opcode;

// A special register counts as 1, which is never to blame.
std::int64_t value_of(const emulator::WarpEvent& event, std::size_t position, std::uint32_t lane) {
  const isa::Operand& operand = event.instruction->operands[position];
  const std::uint32_t bits = isa::bits_of(operand.type);
  std::uint64_t value = 1;
  if (const auto* constant = operand.terms.front().as<isa::Immediate>()) value = constant->bits;
  if (const auto* reference = operand.terms.front().as<isa::RegisterRef>()) {
    value = event.registers.word(reference->id)[lane];
    if (bits == 64) value |= std::uint64_t{event.registers.word(reference->id, 1)[lane]} << 32;
  }
  return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

std::int64_t exact_result(const emulator::WarpEvent& event, std::uint32_t lane) {
  const std::int64_t a = value_of(event, 1, lane);
  const std::int64_t b = value_of(event, 2, lane);
  switch (event.instruction->opcode) {
    case Opcode::add: return a + b;
    case Opcode::sub: return a - b;
    case Opcode::mul: return a * b;
    case Opcode::mad: return a * b + value_of(event, 3, lane);
    default: return a * (std::int64_t{1} << (b & 31));
  }
}

}  // namespace

void UndefinedArithmetic::on_instruction(const emulator::WarpEvent& event) {
  const isa::Instruction& instruction = *event.instruction;
  const bool divides = is_one_of(instruction.opcode, {Opcode::div, Opcode::rem});
  const bool may_overflow = overflow_counts_ && is_one_of(instruction.opcode, {Opcode::add, Opcode::sub, Opcode::mul,
                                                                               Opcode::mad, Opcode::shl});
  if (first_ != nullptr || (!divides && !may_overflow)) return;
  const isa::Type type = instruction.operands[0].type;
  if (isa::float_in(type)) return;
  if (may_overflow && (isa::bits_of(type) != 32 || instruction.mnemonic.has("hi") || instruction.mnemonic.has("sat") ||
                       !dependences_.steering.contains(&instruction)))
    return;
  for (const std::uint32_t lane : emulator::SetBits(event.mask)) {
    if (divides ? value_of(event, 2, lane) == 0 : !std::in_range<std::int32_t>(exact_result(event, lane)))
      first_ = &instruction;
  }
}

}  // namespace ptxemu::verify
