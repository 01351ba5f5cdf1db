// Floating-point arithmetic that rounds, in every precision.
#include <array>

#include "emulator/instructions/arithmetic/approximation.h"
#include "emulator/instructions/arithmetic/common.h"
#include "emulator/instructions/arithmetic/double_fast_paths.h"
#include "emulator/instructions/arithmetic/float_lowering.h"
#include "emulator/instructions/decoders.h"
#include "emulator/semantics/float/directed.h"
#include "emulator/semantics/float/floating.h"

namespace ptxemu::emulator {
namespace {

using fast_path::DoubleOperation;
using floating::flushing_product;
using isa::Type;
using Flushable = Types<float, Half, Two<Half>>;

// Takes the rounding modifier. The default is to nearest.
class RoundedLowering : public FloatLowering {
 public:
  explicit RoundedLowering(Lowering& lowering)
      : FloatLowering(lowering), lowering_(lowering), written_(take_rounding(lowering)) {}

  bool names_rounding() const { return written_.has_value(); }
  // Takes .approx, which before PTX 1.4 is an f32's default.
  bool take_approximation() const {
    return lowering_.take("approx") || (lowering_.operand(0).type == Type::f32 && !names_rounding());
  }
  bool is_f32(Rounding mode) const { return type() == Type::f32 && rounding() == mode; }

  template <class Candidates, class PickNearest, class PickDirected>
  Computation rounded_step(Primitive primitive, PickNearest nearest, PickDirected directed) const {
    if (rounding() == Rounding::nearest_even) return step<Candidates>(primitive, nearest);
    return {scalar_for<HostFloats>(lowering_, primitive, type(), directed).with(&Semantics::directed),
            Settings(soft::Rounder{.mode = rounding(), .flushes = flushes()})};
  }

  // Whether it needs floating::flushing_product.
  bool flushes_nearest() const { return flushes() && rounding() == Rounding::nearest_even; }

  template <class Candidates, class Pick>
  void finish_flushing(Primitive primitive, Pick pick) {
    finish({vectorized_for<Candidates>(lowering_, primitive, type(), pick).with(&Semantics::flushes_subnormals)});
  }

  // Call this after finish(), which emits a single op for an f64.
  void add_fast_path(DoubleOperation operation) const {
    if (type() != Type::f64 || rounding() != Rounding::nearest_even || flushes() ||
        lowering_.instruction().mnemonic.has("sat"))
      return;
    lowering_.add_fast_path(fast_path::on_doubles(operation, lowering_.host()));
  }

 private:
  Rounding rounding() const { return written_.value_or(Rounding::nearest_even); }

  Lowering& lowering_;
  std::optional<Rounding> written_;
};

void decode_add(Lowering& lowering) {
  RoundedLowering add(lowering);
  add.finish(add.rounded_step<Floats>(
      Primitive::fadd, []<class T>() { return &floating::add<T>; }, []<class T>() { return &directed::add<T>; }));
  add.add_fast_path(DoubleOperation::add);
}

void decode_sub(Lowering& lowering) {
  RoundedLowering sub(lowering);
  sub.finish(sub.rounded_step<Floats>(
      Primitive::fsub, []<class T>() { return &floating::sub<T>; }, []<class T>() { return &directed::sub<T>; }));
  sub.add_fast_path(DoubleOperation::sub);
}

void decode_mul(Lowering& lowering) {
  RoundedLowering mul(lowering);
  if (mul.flushes_nearest()) {
    return mul.finish_flushing<Flushable>(Primitive::fmul,
                                          []<class T>() { return &flushing_product<floating::mul<T>, T>; });
  }
  mul.finish(mul.rounded_step<Floats>(
      Primitive::fmul, []<class T>() { return &floating::mul<T>; }, []<class T>() { return &directed::mul<T>; }));
  mul.add_fast_path(DoubleOperation::mul);
}

// Decodes mad too.
void decode_fma(Lowering& lowering) {
  RoundedLowering fma(lowering);
  if (fma.type() == Type::f32 && !fma.names_rounding() && lowering.module().sm() < 20) {
    return fma.finish(
        fma.step<Types<float>>(Primitive::truncating_mad, []<class>() { return &floating::truncating_mad; }));
  }
  if (fma.flushes_nearest()) {
    return fma.finish_flushing<Flushable>(Primitive::fma,
                                          []<class T>() { return &flushing_product<floating::fma<T>, T, T>; });
  }
  if (fma.is_f32(Rounding::down)) {
    if (fma.flushes()) {
      return fma.finish_flushing<Types<float>>(Primitive::fma_down,
                                               []<class T>() { return &flushing_product<floating::fma_down, T, T>; });
    }
    return fma.finish(fma.step<Types<float>>(Primitive::fma_down, []<class>() { return &floating::fma_down; }));
  }
  const Computation step = fma.rounded_step<Floats>(
      Primitive::fma, []<class T>() { return &floating::fma<T>; }, []<class T>() { return &directed::fma<T>; });
  if (!lowering.take("oob")) {
    fma.finish(step);
    return fma.add_fast_path(DoubleOperation::fma);
  }

  const Slots sources = fma.sources();
  const Operation guard =
      isa::bits_of(fma.type()) == 16
          ? Lowering::scalar<floating::zero_if_out_of_bounds>(Primitive::zero_if_out_of_bounds)
          : Lowering::scalar<on_both_halves<floating::zero_if_out_of_bounds>>(Primitive::zero_if_out_of_bounds)
                .on(isa::Type::u16)
                .with(&Semantics::packed);
  fma.finish({guard}, {fma.compute(step, sources), sources[0], sources[1]});
}

void decode_div(Lowering& lowering) {
  RoundedLowering div(lowering);
  if (div.take_approximation()) return finish_approximate_div(div, lowering);
  if (div.flushes_nearest()) {
    return div.finish_flushing<Types<float>>(Primitive::fdiv,
                                             []<class T>() { return &flushing_product<floating::div<T>, T>; });
  }
  div.finish(div.rounded_step<HostFloats>(
      Primitive::fdiv, []<class T>() { return &floating::div<T>; }, []<class T>() { return &directed::div<T>; }));
  div.add_fast_path(DoubleOperation::div);
}

void decode_rcp(Lowering& lowering) {
  RoundedLowering rcp(lowering);
  if (rcp.take_approximation()) return finish_approximate_rcp(rcp, lowering);
  rcp.finish(rcp.rounded_step<HostFloats>(
      Primitive::rcp, []<class T>() { return &floating::rcp<T>; }, []<class T>() { return &directed::rcp<T>; }));
}

void decode_sqrt(Lowering& lowering) {
  RoundedLowering sqrt(lowering);
  if (sqrt.take_approximation()) return finish_approximate_sqrt(sqrt, lowering);
  sqrt.finish(sqrt.rounded_step<HostFloats>(
      Primitive::sqrt, []<class T>() { return &floating::sqrt<T>; }, []<class T>() { return &directed::sqrt<T>; }));
}

}  // namespace

Decoders float_decoders() {
  static constexpr auto decoders = std::to_array<Decoder>({
      {Opcode::add, decode_add, on_floats},
      {Opcode::sub, decode_sub, on_floats},
      {Opcode::mul, decode_mul, on_floats},
      {Opcode::mad, decode_fma, on_floats},
      {Opcode::fma, decode_fma},
      {Opcode::div, decode_div, on_floats},
      {Opcode::rcp, decode_rcp},
      {Opcode::sqrt, decode_sqrt},
  });
  return decoders;
}

}  // namespace ptxemu::emulator
