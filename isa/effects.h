// What an instruction does besides reading and writing the registers that it names.
#pragma once

#include "isa/instruction.h"

namespace ptxemu::isa {

struct Effects {
  bool reads_memory = false;
  bool writes_memory = false;
  bool reads_carry = false;
  bool writes_carry = false;
  // Its result depends on which lanes execute it together.
  bool convergent = false;
  // It must run exactly where it stands: control flow, barriers, fences, strong accesses, reads of a clock.
  bool ordered = false;

  // A pure instruction computes its results from its operands alone, so it may be moved, repeated or dropped.
  bool is_pure() const {
    return !(reads_memory || writes_memory || reads_carry || writes_carry || convergent || ordered);
  }
};

// The instruction must have a form.
Effects effects_of(const Instruction& instruction);

}  // namespace ptxemu::isa
