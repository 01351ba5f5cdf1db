// The functions that exist only as approximations.
#include <array>

#include "emulator/instructions/arithmetic/float_lowering.h"
#include "emulator/instructions/decoders.h"
#include "emulator/semantics/float/approximate.h"

namespace ptxemu::emulator {
namespace {

using UpToF32 = Types<float, Half, BFloat, Two<Half>, Two<BFloat>>;

template <class Candidates, class Pick>
void emit_approximation(Lowering& lowering, Primitive primitive, Pick pick) {
  FloatLowering floats(lowering);
  lowering.take("approx");  // implied before PTX 1.4
  floats.finish(floats.step<Candidates>(primitive, pick));
}

template <Primitive Which, float (*Function)(float)>
void decode_f32_function(Lowering& lowering) {
  emit_approximation<Types<float>>(lowering, Which, []<class>() { return Function; });
}

void decode_ex2(Lowering& lowering) {
  emit_approximation<UpToF32>(lowering, Primitive::ex2, []<class T>() { return &approximate::ex2<T>; });
}

void decode_tanh(Lowering& lowering) {
  emit_approximation<UpToF32>(lowering, Primitive::tanh, []<class T>() { return &approximate::tanh<T>; });
}

void decode_rsqrt(Lowering& lowering) {
  FloatLowering rsqrt(lowering);
  lowering.take("approx");
  if (rsqrt.type() == isa::Type::f64 && rsqrt.flushes()) {
    return rsqrt.finish(
        {lowering.vectorized<approximate::in_high_word<approximate::rsqrt<double>>>(Primitive::rsqrt_in_high_word)
             .with(&Semantics::flushes_subnormals)});
  }
  rsqrt.finish(rsqrt.step<HostFloats>(Primitive::rsqrt, []<class T>() { return &approximate::rsqrt<T>; }));
}

}  // namespace

Decoders approximation_decoders() {
  static constexpr auto decoders = std::to_array<Decoder>({
      {Opcode::rsqrt, decode_rsqrt},
      {Opcode::sin, decode_f32_function<Primitive::sin, approximate::sin>},
      {Opcode::cos, decode_f32_function<Primitive::cos, approximate::cos>},
      {Opcode::lg2, decode_f32_function<Primitive::lg2, approximate::lg2>},
      {Opcode::ex2, decode_ex2},
      {Opcode::tanh, decode_tanh},
  });
  return decoders;
}

}  // namespace ptxemu::emulator
