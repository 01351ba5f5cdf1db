// What all floating-point instructions have in common: .ftz, .sat and .relu, and the types that are computed in f32.
#pragma once

#include <cstddef>

#include "emulator/decode/lowering.h"
#include "emulator/instructions/arithmetic/by_type.h"
#include "emulator/semantics/float/floating.h"

namespace ptxemu::emulator {

// An op without its operands.
struct Computation {
  Operation operation;
  Settings settings;
};

// Takes .ftz, and says whether values of this type are flushed: on sm_1x an f32 always is.
bool take_flush(Lowering& lowering, isa::Type type);
// Returns `type`, except that f64 becomes f32 under .target map_f64_to_f32. Registers still hold f64s there.
isa::Type computed_type(const Lowering& lowering, isa::Type type);

Operation flush_operation(const Lowering& lowering, isa::Type type);
Operation saturate_operation(const Lowering& lowering, isa::Type type);
// These round to nearest, and take f16, bf16, f32 and f64.
Operation to_f32_operation(const Lowering& lowering, isa::Type from);
Operation from_f32_operation(const Lowering& lowering, isa::Type to);

// Lowers an instruction whose first type is a floating type. A modifier or type that no handler supports directly
// becomes extra ops before or after the main one, so that only the common forms need their own handlers.
class FloatLowering {
 public:
  // Takes the types and .ftz.
  explicit FloatLowering(Lowering& lowering);

  // The type that handlers compute in. It is f32 for f32x2 and for mixed precision.
  isa::Type type() const { return type_; }
  bool flushes() const { return flushes_; }

  template <class Candidates, class Pick>
  Computation step(Primitive primitive, Pick pick) const {
    if (type_ == isa::Type::f32 && flushes_) {
      return {lowering_.vectorized<floating::flushing<picked<Pick, float>()>>(primitive).with(
          &Semantics::flushes_subnormals)};
    }
    return {vectorized_for<Candidates>(lowering_, primitive, type_, pick)};
  }

  // Returns every operand but the first, converted to the computed type.
  Slots sources();
  // Emits the step into a temporary.
  Slot compute(const Computation& step, Slots sources);
  // Takes .sat and .relu, and writes the instruction's result.
  void finish(const Computation& step, const Slots& sources);
  void finish(const Computation& step) { finish(step, sources()); }

 private:
  Slot temporary();
  void emit(const Computation& step, Slot result, Slots sources);
  void emit_for_each_element(const Operation& operation, Slot result, const Slots& sources, Settings settings = {});

  Lowering& lowering_;
  isa::Type written_type_;
  isa::Type type_;
  bool flushes_;
};

}  // namespace ptxemu::emulator
