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
  // The version and target that the row and the mnemonic's modifiers need together.
  Level since;
  std::vector<OperandRule> operands;
  Effects effects;
  MemoryFacts memory;
};

// Returns the signatures in the table's order, or none if no row matches the mnemonic. Results are cached. Thread-safe.
std::span<const Signature> signatures_of(const Mnemonic& mnemonic);
// The same, for a step of a machine instruction: any PTX, or one of rows/machine_steps.h.
std::span<const Signature> step_signatures_of(const Mnemonic& mnemonic);

}  // namespace ptxemu::isa
