// The ops that are emitted before and after a floating-point instruction's main op.
#include "emulator/instructions/arithmetic/float_lowering.h"

#include <utility>

#include "emulator/instructions/arithmetic/common.h"

namespace ptxemu::emulator {
namespace {

using isa::Type;
using Scalars = Types<float, double, Half, BFloat>;

Operation relu_operation(const Lowering& lowering, Type type) {
  using Halves = Types<Half, BFloat, Two<Half>, Two<BFloat>>;
  return vectorized_for<Halves>(lowering, Primitive::frelu, type, []<class T>() { return &floating::relu<T>; });
}

}  // namespace

bool take_flush(Lowering& lowering, Type type) {
  return lowering.take("ftz") || (type == Type::f32 && lowering.module().sm() < 20);
}

Type computed_type(const Lowering& lowering, Type type) {
  return type == Type::f64 && lowering.module().has_target_option("map_f64_to_f32") ? Type::f32 : type;
}

Operation flush_operation(const Lowering& lowering, Type type) {
  return vectorized_for<Floats>(lowering, Primitive::flush, type, []<class T>() { return &floating::flush<T>; });
}

Operation saturate_operation(const Lowering& lowering, Type type) {
  return vectorized_for<Floats>(lowering, Primitive::saturate, type, []<class T>() { return &floating::saturate<T>; });
}

Operation to_f32_operation(const Lowering& lowering, Type from) {
  return vectorized_for<Scalars>(lowering, Primitive::convert_float, from,
                                 []<class T>() { return &floating::convert<float, T>; });
}

Operation from_f32_operation(const Lowering& lowering, Type to) {
  return vectorized_for<Scalars>(lowering, Primitive::convert_float, to,
                                 []<class T>() { return &floating::convert<T, float>; });
}

FloatLowering::FloatLowering(Lowering& lowering)
    : lowering_(lowering),
      written_type_(lowering.take_type()),
      type_(written_type_ == Type::f32x2 ? Type::f32 : computed_type(lowering, written_type_)),
      flushes_(take_flush(lowering, type_)) {
  // In mixed precision, the second type can be dropped, since each operand carries its own type.
  if (lowering.instruction().mnemonic.types().size() == 2) lowering.take_type();
}

Slots FloatLowering::sources() {
  Slots slots;
  for (std::size_t index = 1; index < lowering_.operand_count(); ++index) {
    const Type type = lowering_.operand(index).type;
    const Slot slot = lowering_.source(index);
    const bool converts = type_ == Type::f32 && type != Type::f32 && type != Type::f32x2;
    slots.push_back(converts ? emulator::compute(lowering_, to_f32_operation(lowering_, type), {slot}) : slot);
  }
  return slots;
}

Slot FloatLowering::compute(const Computation& step, Slots sources) {
  const Slot result = temporary();
  emit(step, result, std::move(sources));
  return result;
}

void FloatLowering::finish(const Computation& step, const Slots& sources) {
  const Slot result = lowering_.result(0);
  const Slot value = type_ == written_type_ ? result : temporary();
  emit(step, value, sources);
  if (lowering_.take("sat")) emit_for_each_element(saturate_operation(lowering_, type_), value, {value});
  if (lowering_.take("relu")) emit_for_each_element(relu_operation(lowering_, type_), value, {value});

  if (written_type_ == Type::f32x2) {
    lowering_.emit_copy(result, value);
  } else if (type_ != written_type_) {
    lowering_.emit(from_f32_operation(lowering_, written_type_), {result}, {value});
  }
}

Slot FloatLowering::temporary() { return lowering_.temporary(isa::words_of(written_type_)); }

void FloatLowering::emit(const Computation& step, Slot result, Slots sources) {
  if (!flushes_ || step.operation.semantics.flushes_subnormals)
    return emit_for_each_element(step.operation, result, sources, step.settings);

  const Operation flush = flush_operation(lowering_, type_);
  for (Slot& source : sources) {
    const Slot flushed = temporary();
    emit_for_each_element(flush, flushed, {std::exchange(source, flushed)});
  }
  emit_for_each_element(step.operation, result, sources, step.settings);
  emit_for_each_element(flush, result, {result});
}

// Emits one op, or for f32x2 one per word.
void FloatLowering::emit_for_each_element(const Operation& operation, Slot result, const Slots& sources,
                                          Settings settings) {
  if (written_type_ != Type::f32x2) return lowering_.emit(operation, {result}, sources, settings);
  for (std::uint32_t word = 0; word < 2; ++word) {
    Slots parts;
    for (const Slot source : sources) parts.push_back(source.part(word));
    lowering_.emit(operation, {result.part(word)}, parts, settings);
  }
}

}  // namespace ptxemu::emulator
