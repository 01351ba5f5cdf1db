// Files that are given for PTX by mistake.
#pragma once

#include "support/diagnostic.h"

namespace ptxemu::isa::text {

// Throws support::Error, saying what the file is and how to get PTX, if it is plainly something else.
void reject_other_formats(const support::Source& source);

}  // namespace ptxemu::isa::text
