// Pushes a trial that went well to the edges, where rewrites that are right for ordinary launches go wrong.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "verify/criteria.h"
#include "verify/inputs/footprints.h"
#include "verify/inputs/trial.h"
#include "verify/inputs/trial_name.h"
#include "verify/module_pair.h"

namespace ptxemu::verify {

struct EdgeTrial {
  Trial trial;
  // What is special about it, for the end of a message: "a block of 1024 threads".
  std::string circumstance;
  // The promise that rules it out.
  std::optional<Promise> breaks;
  // If set, the trial counts only if the sides agree in this one.
  std::optional<Trial> control;
};

// `footprints` are the original's in `base`. The result depends on nothing but the arguments.
std::vector<EdgeTrial> edge_trials(Edge edge, const ModulePair& pair, const TrialMaker& maker, const Trial& base,
                                   const Footprints& footprints);

}  // namespace ptxemu::verify
