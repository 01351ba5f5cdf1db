// From text to a module.
#pragma once

#include "isa/module.h"
#include "support/diagnostic.h"

namespace ptxemu::isa {

// Checks the grammar and resolves names, but knows nothing of instructions: validate() comes next. Throws
// support::Error.
Module parse(support::Source source);

}  // namespace ptxemu::isa
