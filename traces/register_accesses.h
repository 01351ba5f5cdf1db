// What an allocated instruction does to the register file.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/module.h"

namespace ptxemu::traces {

struct RegisterAccess {
  std::uint32_t reg = 0;  // one 32-bit register
  bool is_write = false;

  bool operator==(const RegisterAccess&) const = default;
};

// Reads before writes, in operand order, low word first, without repeats. Predicates and a .func's own .reg parameters
// are not in the file.
std::vector<RegisterAccess> register_accesses(const isa::Function& function, const isa::Instruction& instruction);

}  // namespace ptxemu::traces
