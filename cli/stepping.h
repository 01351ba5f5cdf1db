// The flags and the text of `run --step`.
#pragma once

#include <optional>
#include <string>

#include "cli/command.h"
#include "harness/step.h"

namespace ptxemu::cli {

FlagGroup step_flags();
// Nothing without --step. Throws isa::Error on a bad value.
std::optional<harness::StepOptions> step_options_from(const Arguments& arguments);

// A line for each step, under a heading for each launch.
std::string describe_steps(const harness::StepResult& result);

}  // namespace ptxemu::cli
