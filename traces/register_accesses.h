// What an instruction does to registers, and which of the input's registers they stand for.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/module.h"

namespace ptxemu::traces {

// A place where an instruction, virtual or allocated, names a register.
struct RegisterMention {
  isa::RegisterId id = 0;
  isa::Role role = isa::Role::read;
  // Null for the guard and for "|p".
  const isa::Operand* operand = nullptr;
  // In allocated code, the input's register that it stands for. It is a PTX name, or empty if the origin gives none.
  std::string virtual_name;
};

// In the order of the text.
std::vector<RegisterMention> register_mentions(const isa::Instruction& instruction);

struct RegisterAccess {
  std::uint32_t reg = 0;  // one 32-bit register, or one predicate
  bool is_write = false;
  // Of a read: its operand's place among those that the instruction reads, constants included, from 0.
  std::uint32_t slot = 0;
  // Where emulator::WarpRegisters has its value.
  isa::RegisterId id = 0;
  std::uint32_t word = 0;
  std::string virtual_name;
  // Of a read in machine code: whether it is marked .reuse.
  bool is_reused = false;
};

// Each list has reads before writes, in operand order, low word first. Of a repeat only the first is listed.
struct InstructionAccesses {
  std::vector<RegisterAccess> registers;
  std::vector<RegisterAccess> predicates;  // the guard first
  // Only machine code has these two.
  std::vector<RegisterAccess> uniform_registers;
  std::vector<RegisterAccess> uniform_predicates;
  bool spill = false;
};

// Of an allocated instruction. A .func's own .reg parameters are not in the file.
InstructionAccesses accesses_of(const isa::Module& module, const isa::Function& function,
                                const isa::Instruction& instruction);

}  // namespace ptxemu::traces
