// Explains why a program may have launched nothing on the replacement libraries.
#pragma once

#include "support/diagnostic.h"
#include "support/files.h"

namespace ptxemu::hosting {

// Inspects the executable of a program that launched no kernel. `libraries` is the directory of our replacement
// libraries.
support::Warnings advice_on(const support::Path& program, const support::Path& libraries);
// Why the calls that went to a runtime in this file never reached ptxemu.
support::Diagnostic explain_foreign_runtime(const support::Path& file);

}  // namespace ptxemu::hosting
