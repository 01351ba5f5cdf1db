// Maps the rows of a program's register file to shadow registers.
#pragma once

#include <string>
#include <vector>

#include "emulator/machine/program.h"
#include "sanitizer/values/shadow.h"

namespace ptxemu::sanitizer {

// Each row has one shadow register, so registers that overlap in the file overlap here too.
class ShadowLayout {
 public:
  explicit ShadowLayout(const emulator::Program& program);

  ShadowRegister count() const { return program_.rows + program_.block_rows; }
  // The shadow register of the slot's first word.
  ShadowRegister of(emulator::Slot slot) const {
    return slot.row + (slot.kind == emulator::Slot::Kind::per_block ? program_.rows : 0);
  }
  // Whether it shadows a constant, an argument or a special register, which are never tainted.
  bool is_preset(ShadowRegister reg) const { return preset_[reg]; }
  bool is_constant(ShadowRegister reg) const { return constant_[reg]; }
  // The shadow registers that are unwritten at the start of a block, and at the start of each call of a routine.
  const std::vector<ShadowRegister>& untouched_at_start() const { return at_start_; }
  const std::vector<ShadowRegister>& untouched_in(const emulator::Routine& routine) const {
    return in_routines_[&routine - program_.routines.data()];
  }
  // The name of the register or variable that `reg` shadows at this instruction.
  std::string name_of(ShadowRegister reg, InstructionIndex site) const;

 private:
  std::vector<ShadowRegister> add_routine(const emulator::Routine& routine);

  const emulator::Program& program_;
  std::vector<bool> preset_;
  std::vector<bool> constant_;
  std::vector<ShadowRegister> at_start_;
  std::vector<std::vector<ShadowRegister>> in_routines_;
};

}  // namespace ptxemu::sanitizer
