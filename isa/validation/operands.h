// Checks an instruction's operands against the rules of a signature.
#pragma once

#include <string>

#include "isa/table/signature.h"
#include "isa/validation/subject.h"
#include "support/diagnostic.h"

namespace ptxemu::isa {

// Whether a register of one type may stand for the other (the manual's 9.4).
bool is_compatible(Type held, Type wanted, bool may_be_wider = false);
bool is_compatible(const Immediate& constant, Type wanted);

// "register %r1", "a constant", "variable table".
std::string describe(const Subject& subject, const Term& term);
// "d, [a], {b0, b1}".
std::string describe(const Signature& signature);

// Whether the operands are as many as the signature's, and of its shapes. This tells a mnemonic's signatures apart.
bool has_shapes_of(const Signature& signature, const Instruction& instruction);
// The operands must be as many as the signature's.
MaybeProblem check_operands(const Subject& subject, const Signature& signature);
MaybeProblem check_predicate(const Subject& subject, RegisterId id, support::Span where);

}  // namespace ptxemu::isa
