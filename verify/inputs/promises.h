// Makes a trial keep a promise, to find out whether a difference hangs on it.
#pragma once

#include "verify/criteria.h"
#include "verify/inputs/footprints.h"
#include "verify/inputs/trial.h"

namespace ptxemu::verify {

// Returns the nearest trial that keeps the promise. `footprints` are the original's in `trial`. Only edges have
// pointers that alias or are barely aligned, and those stay as they are.
Trial keeping(Promise promise, Trial trial, const TrialMaker& maker, const Footprints& footprints);

}  // namespace ptxemu::verify
