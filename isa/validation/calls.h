// Checks a call against the signature of each function that it may reach.
#pragma once

#include "isa/validation/subject.h"

namespace ptxemu::isa {

MaybeProblem check_call(const Subject& subject);

// Sets the roles and types of a call that has passed. A list's type is that of its first parameter; each term is to be
// taken at the type of its own.
void annotate_call(const Module& module, const Function& function, Instruction& call);

}  // namespace ptxemu::isa
