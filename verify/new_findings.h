// Judges the sanitizer's findings in a rewrite against those in its original.
#pragma once

#include "verify/conditions.h"
#include "verify/noise.h"
#include "verify/sides.h"
#include "verify/verdict.h"

namespace ptxemu::verify {

// A finding that only the rewrite has is a mismatch. Strong accesses that lost their order are inconclusive. So is any
// finding under Nondeterminism other than `order`, if the original has one too. Throws support::Error.
Verdict judge_findings(Sides& sides, const Run& rewrite, const RunMode& mode, const Conditions& conditions,
                       Nondeterminism nondeterminism);

}  // namespace ptxemu::verify
