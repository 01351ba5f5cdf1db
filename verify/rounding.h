// Checks that a rewrite whose results agree here would also agree under a GPU's fusion and approximations.
#pragma once

#include "verify/coverage.h"
#include "verify/module_pair.h"
#include "verify/sides.h"
#include "verify/verdict.h"

namespace ptxemu::verify {

// `before` and `after` are the coverage of the first runs. The verdict is never a mismatch, since a GPU's bits are not
// known. Throws support::Error.
Verdict judge_rounding(Sides& sides, const ModulePair& pair, const Coverage& before, const Coverage& after);

}  // namespace ptxemu::verify
