// Logic and shifts.
#include <array>

#include "emulator/instructions/arithmetic/by_type.h"
#include "emulator/instructions/arithmetic/common.h"
#include "emulator/instructions/decoders.h"
#include "emulator/machine/fast_paths.h"
#include "emulator/semantics/bitwise.h"

namespace ptxemu::emulator {
namespace {

template <class Pick>
void emit_logic(Lowering& lowering, Connective connective, Primitive primitive, Pick pick) {
  const isa::Type type = lowering.take_type();
  if (type != isa::Type::pred) return lowering.emit(vectorized_for<Widths>(lowering, primitive, type, pick));
  emit_connective(lowering, connective, lowering.result(0), lowering.source(1), lowering.source(2));
}

void decode_and(Lowering& lowering) {
  emit_logic(lowering, Connective::conjunction, Primitive::bit_and, []<class T>() { return &bitwise::bit_and<T>; });
}

void decode_or(Lowering& lowering) {
  emit_logic(lowering, Connective::disjunction, Primitive::bit_or, []<class T>() { return &bitwise::bit_or<T>; });
}

void decode_xor(Lowering& lowering) {
  emit_logic(lowering, Connective::exclusive, Primitive::bit_xor, []<class T>() { return &bitwise::bit_xor<T>; });
}

void decode_not(Lowering& lowering) {
  const isa::Type type = lowering.take_type();
  if (type == isa::Type::pred) return lowering.emit_copy(lowering.result(0), negation_of(lowering.source(1)));
  lowering.emit(
      vectorized_for<Widths>(lowering, Primitive::bit_not, type, []<class T>() { return &bitwise::bit_not<T>; }));
}

void decode_cnot(Lowering& lowering) {
  emit_by_type<Widths>(lowering, Primitive::cnot, []<class T>() { return &bitwise::cnot<T>; });
}

void decode_lop3(Lowering& lowering) {
  lowering.take_type();
  const auto table = immediate(lowering, 4);
  if (!table) lowering.unsupported("its table is not a constant");
  const Slot result = lowering.result(0);
  lowering.emit(lowering.vectorized<bitwise::lop3>(Primitive::lop3), {result},
                {lowering.source(1), lowering.source(2), lowering.source(3)},
                Settings(static_cast<std::uint32_t>(*table)));
  if (const auto connective = take_connective(lowering)) {
    const Operation differs = lowering.vectorized<compare<Comparison::ne, std::uint32_t>>(Primitive::compare_ne);
    const Slot nonzero = compute(lowering, differs, {result, lowering.constant(0)}, 0);
    emit_connective(lowering, *connective, lowering.predicate_result(), nonzero, lowering.source(5));
  }
}

// A constant count below the width needs no clamping. It is also the same in every lane, so any host can vectorize it.
template <class Candidates, class PickVariable, class PickConstant>
void emit_shift(Lowering& lowering, Primitive shift, PickVariable by_variable, Primitive shift_by,
                PickConstant by_constant, FastPath (*fast_path_for)(isa::Type)) {
  const isa::Type type = lowering.take_type();
  const auto count = immediate(lowering, 2);
  if (!count || *count >= isa::bits_of(type))
    return lowering.emit(vectorized_for<Candidates>(lowering, shift, type, by_variable));
  lowering.emit(vectorized_for<Candidates>(lowering, shift_by, type, by_constant), {lowering.result(0)},
                {lowering.source(1)}, Settings(static_cast<std::uint32_t>(*count)));
  lowering.add_fast_path(fast_path_for(type));
}

void decode_shl(Lowering& lowering) {
  emit_shift<Widths>(
      lowering, Primitive::shl, []<class T>() { return &bitwise::shl<T>; }, Primitive::shl_by,
      []<class T>() { return &bitwise::shl_by<T>; }, fast_path::shl_by);
}

void decode_shr(Lowering& lowering) {
  emit_shift<Integers>(
      lowering, Primitive::shr, []<class T>() { return &bitwise::shr<T>; }, Primitive::shr_by,
      []<class T>() { return &bitwise::shr_by<T>; }, fast_path::shr_by);
}

void decode_shf(Lowering& lowering) {
  lowering.take_type();
  const bool left = lowering.take_choice<bool>({{"l", true}, {"r", false}}).value_or(true);
  const bitwise::Excess excess = take_excess(lowering);
  const std::uint32_t count = bitwise::limited(excess, static_cast<std::uint32_t>(immediate(lowering, 3).value_or(0)));
  if (count % 32 != 0) {
    lowering.emit(lowering.vectorized<bitwise::shf_l_by>(Primitive::shf_l_by), {lowering.result(0)},
                  {lowering.source(1), lowering.source(2)}, Settings(left ? count : 32 - count));
    lowering.add_fast_path(fast_path::shf_l_by());
  } else {
    lowering.emit(left ? lowering.vectorized<bitwise::shf_l>(Primitive::shf_l)
                       : lowering.vectorized<bitwise::shf_r>(Primitive::shf_r),
                  Settings(excess));
  }
}

}  // namespace

Decoders logic_decoders() {
  static constexpr auto decoders = std::to_array<Decoder>({
      {Opcode::and_, decode_and},
      {Opcode::or_, decode_or},
      {Opcode::xor_, decode_xor},
      {Opcode::not_, decode_not},
      {Opcode::cnot, decode_cnot},
      {Opcode::lop3, decode_lop3},
      {Opcode::shl, decode_shl},
      {Opcode::shr, decode_shr},
      {Opcode::shf, decode_shf},
  });
  return decoders;
}

}  // namespace ptxemu::emulator
