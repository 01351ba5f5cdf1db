#include "sanitizer/values/shadow_layout.h"

#include <algorithm>

#include "isa/allocated_form.h"

namespace ptxemu::sanitizer {

ShadowLayout::ShadowLayout(const emulator::Program& program) : program_(program), preset_(count()), constant_(count()) {
  for (const emulator::Preset& each : program.presets) {
    std::fill_n(preset_.begin() + of(each.slot), std::max<std::uint32_t>(each.slot.words, 1), true);
    constant_[of(each.slot)] = std::holds_alternative<emulator::Preset::Constant>(each.value);
  }
  if (program.carry) at_start_.push_back(of(*program.carry));
  for (const emulator::Routine& routine : program.routines) {
    // System functions have no registers that could be unwritten.
    in_routines_.push_back(routine.function->is_defined ? add_routine(routine) : std::vector<ShadowRegister>{});
  }
  std::ranges::sort(at_start_);
  at_start_.erase(std::unique(at_start_.begin(), at_start_.end()), at_start_.end());
}

// Returns the shadow registers that are private to each call.
std::vector<ShadowRegister> ShadowLayout::add_routine(const emulator::Routine& routine) {
  const isa::Function& function = *routine.function;
  std::vector<ShadowRegister> own;
  const auto add = [&](emulator::Slot slot, std::uint64_t words, bool outlives_calls) {
    for (ShadowRegister reg = of(slot); reg < of(slot) + words && !preset_[reg]; ++reg) {
      at_start_.push_back(reg);
      if (!outlives_calls) own.push_back(reg);
    }
  };
  for (isa::RegisterId id = 0; id < function.registers.size(); ++id) {
    const emulator::Slot slot = routine.registers[id];
    const bool physical = program_.physical_registers != 0 &&
                          slot.row < (slot.is_predicate() ? isa::physical_predicates : program_.physical_registers);
    add(slot, std::max<std::uint32_t>(slot.words, 1),
        physical || function.registers[id].module_scope || program_.is_machine_code());
  }
  for (std::size_t i = 0; i < function.variables.size(); ++i) {
    if (routine.variables[i]) add(*routine.variables[i], emulator::words_in(function.variables[i].size()), false);
  }
  return own;
}

std::string ShadowLayout::name_of(ShadowRegister reg, InstructionIndex site) const {
  if (program_.carry && reg == of(*program_.carry)) return "the carry flag";
  const isa::Instruction& instruction = *program_.instructions[site].instruction;
  const emulator::Routine& routine = program_.routine_holding(instruction);
  const isa::Function& function = *routine.function;
  const auto covers = [&](emulator::Slot slot, std::uint64_t words) {
    return reg - of(slot) < std::max<std::uint64_t>(words, 1);
  };
  std::string name;
  isa::for_each_register(instruction, [&](isa::RegisterId id, isa::Role role) {
    const emulator::Slot slot = routine.registers[id];
    if (covers(slot, slot.words) && (name.empty() || role != isa::Role::write)) name = function.registers[id].name;
  });
  for (std::size_t i = 0; i < function.variables.size(); ++i) {
    const isa::Variable& variable = function.variables[i];
    if (routine.variables[i] && covers(*routine.variables[i], emulator::words_in(variable.size())))
      name = variable.name;
  }
  return name;
}

}  // namespace ptxemu::sanitizer
