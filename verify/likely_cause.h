// Guesses why two sides differ, where the cause is one that users often mean to allow.
#pragma once

#include "support/diagnostic.h"
#include "verify/sides.h"
#include "workload/differences.h"

namespace ptxemu::verify {

// Adds to the message and the hint, if the differences look like fusion, another order of rounding, or padding.
void add_likely_cause(support::Diagnostic& diagnostic, Sides& sides, const Run& rewrite,
                      const workload::Differences& differences);

}  // namespace ptxemu::verify
