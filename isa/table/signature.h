// Looking a mnemonic up in the instruction table.
#pragma once

#include <span>
#include <vector>

#include "isa/mnemonic.h"
#include "isa/table/form.h"
#include "isa/table/operand_rule.h"

namespace ptxemu::isa {

// One way to use a mnemonic: a row, with a choice of its optional operands.
struct Signature {
  const Form* form = nullptr;
  // What the row and the mnemonic's modifiers need between them.
  Level since;
  std::vector<OperandRule> operands;
  Effects effects;
  MemoryFacts memory;
};

// In the table's order; none if no row understands the mnemonic. They are worked out once and kept. Thread-safe.
std::span<const Signature> signatures_of(const Mnemonic& mnemonic);

}  // namespace ptxemu::isa
