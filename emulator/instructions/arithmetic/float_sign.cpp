// Floating-point instructions that never round: sign operations, min, max and testp.
#include <array>

#include "emulator/instructions/arithmetic/common.h"
#include "emulator/instructions/arithmetic/float_lowering.h"
#include "emulator/instructions/decoders.h"
#include "emulator/semantics/float/floating.h"

namespace ptxemu::emulator {
namespace {

Computation magnitude(const FloatLowering& floats) {
  return floats.step<Floats>(Primitive::fabs, []<class T>() { return &floating::abs<T>; });
}

void decode_abs(Lowering& lowering) {
  FloatLowering abs(lowering);
  abs.finish(magnitude(abs));
}

void decode_neg(Lowering& lowering) {
  FloatLowering neg(lowering);
  neg.finish(neg.step<Floats>(Primitive::fneg, []<class T>() { return &floating::neg<T>; }));
}

void decode_copysign(Lowering& lowering) {
  FloatLowering copysign(lowering);
  const auto pick = []<class T>() { return &floating::copysign<T>; };
  copysign.finish({vectorized_for<HostFloats>(lowering, Primitive::copysign, copysign.type(), pick)});
}

// Emits min or max as a chain of steps. Each takes the previous result, followed by its own operands.
void emit_extreme(Lowering& lowering, FloatLowering& floats, const Computation& extreme) {
  using Modifiable = Types<float, Half, BFloat, Two<Half>, Two<BFloat>>;
  const Slots written = floats.sources();
  Slots values = written;
  if (lowering.take("abs")) {
    for (Slot& value : values) value = floats.compute(magnitude(floats), {value});
  }

  Computation step = extreme;
  Slots operands = {values[0], values[1]};
  const auto then = [&](const Computation& next, Slots others) {
    others.insert(others.begin(), floats.compute(step, operands));
    step = next;
    operands = others;
  };
  if (values.size() == 3) then(extreme, {values[2]});
  if (lowering.take("NaN")) {
    const auto pick = []<class T>() { return &floating::keep_nan<T>; };
    const Computation keep_nan{vectorized_for<Modifiable>(lowering, Primitive::keep_nan, floats.type(), pick)};
    for (std::size_t i = 1; i < values.size(); ++i) then(keep_nan, {values[0], values[i]});
  }
  if (lowering.take("xorsign")) {
    then({scalar_for<Modifiable>(lowering, Primitive::xorsign, floats.type(),
                                 []<class T>() { return &floating::xorsign<T>; })},
         written);
  }
  floats.finish(step, operands);
}

void decode_min(Lowering& lowering) {
  FloatLowering min(lowering);
  emit_extreme(lowering, min, min.step<Floats>(Primitive::fmin, []<class T>() { return &floating::min<T>; }));
}

void decode_max(Lowering& lowering) {
  FloatLowering max(lowering);
  emit_extreme(lowering, max, max.step<Floats>(Primitive::fmax, []<class T>() { return &floating::max<T>; }));
}

void decode_testp(Lowering& lowering) {
  using namespace floating::classes;
  FloatLowering testp(lowering);
  const auto set = lowering.take_choice<std::uint32_t>({{"finite", normal | subnormal},
                                                        {"infinite", infinite},
                                                        {"number", normal | subnormal | infinite},
                                                        {"notanumber", not_a_number},
                                                        {"normal", normal},
                                                        {"subnormal", subnormal}});
  const Operation operation =
      scalar_for<HostFloats>(lowering, Primitive::testp, testp.type(), []<class T>() { return &floating::testp<T>; });
  lowering.emit(operation, {lowering.result(0)}, testp.sources(), Settings(set.value_or(0)));
}

}  // namespace

Decoders float_sign_decoders() {
  static constexpr auto decoders = std::to_array<Decoder>({
      {Opcode::abs, decode_abs, on_floats},
      {Opcode::neg, decode_neg, on_floats},
      {Opcode::copysign, decode_copysign},
      {Opcode::min, decode_min, on_floats},
      {Opcode::max, decode_max, on_floats},
      {Opcode::testp, decode_testp},
  });
  return decoders;
}

}  // namespace ptxemu::emulator
