// Finds an access of the rewrite past what the original could touch. Generated memory has no bounds, but a real buffer
// may end there.
#pragma once

#include <functional>
#include <optional>

#include "isa/runnable_module.h"
#include "verify/inputs/footprints.h"
#include "verify/inputs/generated_memory.h"
#include "verify/inputs/trial.h"
#include "verify/verdict.h"

namespace ptxemu::verify {

struct StraySearch {
  const TrialMaker& maker;
  const Trial& trial;
  const Footprints& before;
  const Footprints& after;
  // The original's, with its touched bytes marked.
  const GeneratedMemory& memory;
  // Gives the original's footprints in another trial, or nothing if it faults.
  std::function<std::optional<Footprints>(const Trial&)> explore;
};

Verdict judge_strays(const StraySearch& search, const isa::RunnableModule& rewrite);

}  // namespace ptxemu::verify
