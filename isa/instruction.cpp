// What a constant is as an operand, and the operands of calls and waits.
#include "isa/instruction.h"

#include <fmt/core.h>

#include <bit>

namespace ptxemu::isa {
namespace {

template <class Float>
Float number_in(Immediate constant) {
  if (constant.kind == Immediate::Kind::f64) return static_cast<Float>(std::bit_cast<double>(constant.bits));
  if (constant.kind == Immediate::Kind::unsigned_integer) return static_cast<Float>(constant.bits);
  return static_cast<Float>(static_cast<std::int64_t>(constant.bits));
}

}  // namespace

std::uint64_t Immediate::bits_as(Type type) const {
  if (type == Type::pred) return bits != 0 ? 1 : 0;
  const std::uint32_t width = bits_of(type);
  if (!is_integer() && width < 32) {
    throw support::Error(support::ErrorKind::invalid_ptx,
                         fmt::format("a float constant cannot be a .{}", name_of(type)),
                         "move its bits into a register, as an integer");
  }
  // ptxas does not convert a 0f literal even for .f64: the bits become the low half.
  if (kind == Kind::f32) return bits;
  if (type == Type::f64) return std::bit_cast<std::uint64_t>(number_in<double>(*this));
  if (type == Type::f32 || (kind == Kind::f64 && width == 32))
    return std::bit_cast<std::uint32_t>(number_in<float>(*this));
  return width >= 64 ? bits : bits & ((std::uint64_t{1} << width) - 1);
}

CallOperands call_operands(const Instruction& call) {
  auto next = call.operands.begin();
  const auto take = [&](Operand::Shape shape) {
    return next != call.operands.end() && next->shape == shape ? &*next++ : nullptr;
  };
  const auto take_term = [&] {
    const Operand* operand = take(Operand::Shape::scalar);
    return operand ? &operand->terms.front() : nullptr;
  };
  return {.results = take(Operand::Shape::list),
          .callee = take_term(),
          .arguments = take(Operand::Shape::list),
          .targets = take_term()};
}

std::uint64_t groups_left_by(const Instruction& wait) {
  const std::vector<Operand>& operands = wait.operands;
  return operands.empty() ? 0 : operands[0].terms[0].as<Immediate>()->bits;
}

}  // namespace ptxemu::isa
