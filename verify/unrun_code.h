// Finds code that only the rewrite has, and that never ran.
#pragma once

#include <span>
#include <string>

#include "isa/module.h"
#include "verify/coverage.h"
#include "verify/verdict.h"

namespace ptxemu::verify {

struct CoveredCode {
  const isa::Module& module;
  std::span<const isa::FunctionId> kernels;
  const Coverage& coverage;
};

// Instructions correspond if they compute alike within their basic blocks. Sides that are not launched alike step by
// other amounts, so their integer constants are then ignored.
Verdict judge_unrun_code(const CoveredCode& original, const CoveredCode& rewrite, bool are_launched_alike,
                         std::string hint);

}  // namespace ptxemu::verify
