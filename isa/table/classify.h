// The facts that follow from a PTX mnemonic.
#pragma once

#include "isa/facts.h"
#include "isa/mnemonic.h"
#include "isa/opcode.h"
#include "isa/table/form.h"

namespace ptxemu::isa {

ControlFlow control_flow_for(Opcode opcode);
// These are for a mnemonic that fits the form.
MemoryFacts memory_facts_for(Opcode opcode, const Mnemonic& mnemonic);
Effects effects_for(const Form& form, const Mnemonic& mnemonic, const MemoryFacts& memory);

}  // namespace ptxemu::isa
