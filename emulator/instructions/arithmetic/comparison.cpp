// Comparison and selection.
#include "emulator/semantics/comparison.h"

#include <array>
#include <utility>

#include "emulator/instructions/arithmetic/common.h"
#include "emulator/instructions/arithmetic/float_lowering.h"
#include "emulator/instructions/decoders.h"
#include "emulator/machine/fast_paths.h"

namespace ptxemu::emulator {
namespace {

using isa::Type;

template <Comparison Test>
Operation float_test(const Lowering& lowering, Primitive primitive, Type type, bool flushes) {
  if (flushes)
    return lowering.vectorized<floating::flushing<compare<Test, float>>>(primitive).with(
        &Semantics::flushes_subnormals);
  return vectorized_for<HostFloats>(lowering, primitive, type, []<class T>() { return &compare<Test, T>; });
}

template <Comparison Test, class Candidates>
Operation any_test(const Lowering& lowering, Primitive primitive, Type type, bool flushes) {
  if (is_float(type)) return float_test<Test>(lowering, primitive, type, flushes);
  return vectorized_for<Candidates>(lowering, primitive, type, []<class T>() { return &compare<Test, T>; });
}

// Returns nothing for the "greater" tests, which the caller emits as "less" with swapped operands.
std::optional<Operation> test_for(const Lowering& lowering, Comparison comparison, Type type, bool flushes) {
  using enum Comparison;
  switch (comparison) {
    case eq: return any_test<eq, Widths>(lowering, Primitive::compare_eq, type, flushes);
    case ne: return any_test<ne, Widths>(lowering, Primitive::compare_ne, type, flushes);
    case lt: return any_test<lt, Integers>(lowering, Primitive::compare_lt, type, flushes);
    case le: return any_test<le, Integers>(lowering, Primitive::compare_le, type, flushes);
    case equ: return float_test<equ>(lowering, Primitive::compare_equ, type, flushes);
    case neu: return float_test<neu>(lowering, Primitive::compare_neu, type, flushes);
    case ltu: return float_test<ltu>(lowering, Primitive::compare_ltu, type, flushes);
    case leu: return float_test<leu>(lowering, Primitive::compare_leu, type, flushes);
    case num: return float_test<num>(lowering, Primitive::compare_num, type, flushes);
    case nan: return float_test<nan>(lowering, Primitive::compare_nan, type, flushes);
    default: return std::nullopt;
  }
}

// A comparison of two operands of one type, or of one element of each. Floats other than f64 are compared as f32s.
class Comparer {
 public:
  // Takes the next type, and .ftz.
  Comparer(Lowering& lowering, Comparison comparison) : lowering_(lowering), comparison_(comparison) {
    const Type type = lowering.take_type();
    element_ = unpacked(type);
    packed_ = element_ != type;
    compared_ = is_float(type) && element_ != Type::f64 ? Type::f32 : computed_type(lowering, type);
    flushes_ = take_flush(lowering, compared_) && compared_ == Type::f32;
  }

  bool packed() const { return packed_; }

  void emit(Slot result, Slot a, Slot b, std::uint32_t element = 0) {
    a = comparable(a, element);
    b = comparable(b, element);
    if (const auto test = test_for(lowering_, comparison_, compared_, flushes_)) {
      lowering_.emit(*test, {result}, {a, b});
      lowering_.add_fast_path(fast_path::setp(comparison_, compared_));
    } else {
      lowering_.emit(*test_for(lowering_, mirrored(comparison_), compared_, flushes_), {result}, {b, a});
      lowering_.add_fast_path(fast_path::setp(mirrored(comparison_), compared_));
    }
  }

  // Compares the instruction's operands a and b into a temporary.
  Slot outcome(std::uint32_t element = 0) {
    const Slot result = lowering_.temporary_predicate();
    emit(result, lowering_.source(1), lowering_.source(2), element);
    return result;
  }

 private:
  Slot comparable(Slot operand, std::uint32_t element) {
    if (element_ == compared_) return operand;
    operand = field_of(lowering_, operand, element, 16);
    if (flushes_ && element_ == Type::f16)
      operand = compute(lowering_, flush_operation(lowering_, element_), {operand});
    return compute(lowering_, to_f32_operation(lowering_, element_), {operand});
  }

  Lowering& lowering_;
  Comparison comparison_;
  Type element_;
  Type compared_;
  bool packed_;
  bool flushes_;
};

// Combines a comparison's result with operand c, if the instruction names a connective.
Slot combined(Lowering& lowering, std::optional<Connective> connective, Slot outcome) {
  if (!connective) return outcome;
  const Slot result = lowering.temporary_predicate();
  emit_connective(lowering, *connective, result, outcome, lowering.source(3));
  return result;
}

void decode_setp(Lowering& lowering) {
  Comparer comparer(lowering, take_comparison(lowering));
  const auto connective = take_connective(lowering);
  if (!lowering.instruction().predicate_result) {
    if (!connective) return comparer.emit(lowering.result(0), lowering.source(1), lowering.source(2));
    return emit_connective(lowering, *connective, lowering.result(0), comparer.outcome(), lowering.source(3));
  }
  const Slot outcome = comparer.outcome();
  const Slot p = combined(lowering, connective, outcome);
  const Slot q = combined(lowering, connective, comparer.packed() ? comparer.outcome(1) : negation_of(outcome));
  lowering.emit_copy(lowering.result(0), p);
  lowering.emit_copy(lowering.predicate_result(), q);
}

Operation selection(const Lowering& lowering, Type type) {
  return vectorized_for<Widths>(lowering, Primitive::select, type, []<class T>() { return &selp<T>; });
}

// The value that `set` writes for true: 1.0 in a floating type, and otherwise all ones.
std::uint32_t truth_in(Type type) {
  if (type == Type::f32) return floating::bits(1.0F);
  if (unpacked(type) == Type::f16) return floating::bits(narrow<Half>(1));
  if (unpacked(type) == Type::bf16) return floating::bits(narrow<BFloat>(1));
  return ~0U;
}

void decode_set(Lowering& lowering) {
  const Type type = lowering.take_type();
  Comparer comparer(lowering, take_comparison(lowering));
  const auto connective = take_connective(lowering);
  const auto operands = [&](std::uint32_t element) -> Slots {
    return {lowering.constant(truth_in(type)), lowering.constant(0),
            combined(lowering, connective, comparer.outcome(element))};
  };
  if (!comparer.packed()) return lowering.emit(selection(lowering, type), {lowering.result(0)}, operands(0));

  const Slot low = compute(lowering, selection(lowering, Type::b16), operands(0));
  const Slot high = compute(lowering, selection(lowering, Type::b16), operands(1));
  emit_fields(lowering, lowering.result(0), {low, high}, 16);
}

void decode_selp(Lowering& lowering) { lowering.emit(selection(lowering, lowering.take_type())); }

void decode_slct(Lowering& lowering) {
  const Operation operation = selection(lowering, lowering.take_type());
  const Slot first = lowering.temporary_predicate();
  Comparer(lowering, Comparison::ge).emit(first, lowering.source(3), lowering.constant(0));
  lowering.emit(operation, {lowering.result(0)}, {lowering.source(1), lowering.source(2), first});
}

}  // namespace

Decoders comparison_decoders() {
  static constexpr auto decoders = std::to_array<Decoder>({
      {Opcode::setp, decode_setp},
      {Opcode::set, decode_set},
      {Opcode::selp, decode_selp},
      {Opcode::slct, decode_slct},
  });
  return decoders;
}

}  // namespace ptxemu::emulator
