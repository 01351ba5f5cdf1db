// Notices integer arithmetic that the original's source leaves undefined, so that a rewrite may do as it likes.
#pragma once

#include "emulator/machine/observer.h"
#include "verify/inputs/dependence.h"

namespace ptxemu::verify {

class UndefinedArithmetic final : public emulator::Observer {
 public:
  // The dependences must outlive it. Hashes overflow on purpose, so overflow counts only where asked for.
  UndefinedArithmetic(const Dependences& dependences, bool overflow_counts)
      : dependences_(dependences), overflow_counts_(overflow_counts) {}

  // An instruction that divided by zero, or whose 32-bit signed result overflowed on its way to an address or a branch.
  const isa::Instruction* first() const { return first_; }

  void on_instruction(const emulator::WarpEvent& event) override;

 private:
  const Dependences& dependences_;
  bool overflow_counts_;
  const isa::Instruction* first_ = nullptr;
};

}  // namespace ptxemu::verify
