// Checks a parsed module against the instruction table.
#pragma once

#include "isa/module.h"
#include "support/diagnostic.h"

namespace ptxemu::isa {

// Gives each instruction its form, and each operand its role and type. Throws support::Error at the first that is
// illegal. An instruction whose mnemonic no row understands keeps a null form: that is an error only where it is
// needed.
void validate(Module& module);
// The same for one instruction of, or made for, `function`.
void validate(const Module& module, const Function& function, Instruction& instruction);

// Why an instruction has no form, naming the opcode or the modifier.
support::Diagnostic explain_unknown(const Module& module, const Instruction& instruction);

// parse(), then validate().
Module load(support::Source source);

}  // namespace ptxemu::isa
