// The instructions that a GPU's special function unit computes.
#include "emulator/instructions/arithmetic/approximation.h"

#include <array>
#include <cmath>

#include "emulator/instructions/decoders.h"
#include "emulator/semantics/float/approximate.h"

namespace ptxemu::emulator {
namespace {

using isa::Type;

template <auto Function>
Computation flushing(const Lowering& lowering, Primitive primitive) {
  return {lowering.vectorized<Function>(primitive).with(&Semantics::flushes_subnormals)};
}

// `Flushing` is the .ftz form.
template <auto Function, auto Flushing>
void finish_f32(FloatLowering& floats, const Lowering& lowering, Primitive primitive) {
  floats.finish(floats.flushes() ? flushing<Flushing>(lowering, primitive)
                                 : Computation{lowering.vectorized<Function>(primitive)});
}

template <Primitive Which, auto Function, auto Flushing>
void decode_f32(Lowering& lowering) {
  FloatLowering floats(lowering);
  lowering.take("approx");  // implied before PTX 1.4
  finish_f32<Function, Flushing>(floats, lowering, Which);
}

// `Unit` is the unit's function, which is all that the .ftz and 16-bit forms have.
template <Primitive Which, auto Function, auto Unit>
void decode_up_to_f32(Lowering& lowering) {
  if (lowering.instruction().mnemonic.types().front() == Type::f32) return decode_f32<Which, Function, Unit>(lowering);
  using Halves = Types<Half, BFloat, Two<Half>, Two<BFloat>>;
  FloatLowering floats(lowering);
  lowering.take("approx");
  floats.finish({vectorized_for<Halves>(lowering, Which, floats.type(),
                                        []<class T>() { return &approximate::in_16_bits<Unit, T>; })});
}

void decode_rsqrt(Lowering& lowering) {
  FloatLowering rsqrt(lowering);
  lowering.take("approx");
  if (rsqrt.type() == Type::f32)
    return finish_f32<approximate::rsqrt, special::rsqrt>(rsqrt, lowering, Primitive::rsqrt);
  rsqrt.finish(rsqrt.flushes() ? flushing<special::rsqrt_in_high_word>(lowering, Primitive::rsqrt_in_high_word)
                               : Computation{lowering.vectorized<approximate::rsqrt_f64>(Primitive::rsqrt)});
}

}  // namespace

void finish_approximate_rcp(FloatLowering& rcp, const Lowering& lowering) {
  if (rcp.type() == Type::f32) return finish_f32<approximate::rcp, special::rcp>(rcp, lowering, Primitive::rcp_approx);
  rcp.finish(flushing<special::rcp_in_high_word>(lowering, Primitive::rcp_in_high_word));
}

void finish_approximate_sqrt(FloatLowering& sqrt, const Lowering& lowering) {
  finish_f32<approximate::sqrt, special::sqrt>(sqrt, lowering, Primitive::sqrt_approx);
}

void finish_approximate_div(FloatLowering& div, Lowering& lowering) {
  const bool full = lowering.take("full");
  // ptxas multiplies by the rounded reciprocal of a literal.
  const auto* literal = lowering.operand(2).terms.front().as<isa::Immediate>();
  const auto divisor = floating::from_bits<float>(literal != nullptr ? literal->bits_as(Type::f32) : 0);
  if (std::isnormal(divisor) && std::isnormal(1 / divisor)) {
    return div.finish(div.flushes()
                          ? flushing<floating::flushing_product<floating::mul<float>, float>>(lowering, Primitive::fmul)
                          : Computation{lowering.vectorized<floating::mul<float>>(Primitive::fmul)},
                      {lowering.source(1), lowering.constant(floating::bits(1 / divisor))});
  }
  if (full)
    return finish_f32<approximate::div_full, approximate::div_full_flushing>(div, lowering, Primitive::div_full);
  finish_f32<approximate::div, approximate::div_flushing>(div, lowering, Primitive::div_approx);
}

Decoders approximation_decoders() {
  static constexpr auto decoders = std::to_array<Decoder>({
      {Opcode::rsqrt, decode_rsqrt},
      {Opcode::sin, decode_f32<Primitive::sin, approximate::sin, approximate::sin>},
      {Opcode::cos, decode_f32<Primitive::cos, approximate::cos, approximate::cos>},
      {Opcode::lg2, decode_f32<Primitive::lg2, approximate::lg2, special::lg2>},
      {Opcode::ex2, decode_up_to_f32<Primitive::ex2, approximate::ex2, special::ex2>},
      {Opcode::tanh, decode_up_to_f32<Primitive::tanh, special::tanh, special::tanh>},
  });
  return decoders;
}

}  // namespace ptxemu::emulator
