// From text to a module.
#pragma once

#include "isa/diagnostic.h"
#include "isa/module.h"

namespace ptxemu::isa {

// Checks the grammar and resolves names, but knows nothing of instructions: validate() comes next. Throws Error.
Module parse(Source source);

}  // namespace ptxemu::isa
