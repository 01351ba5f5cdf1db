// The flags and the text of `run --step`.
#pragma once

#include <optional>
#include <string>

#include "cli/command.h"
#include "jobs/step.h"

namespace ptxemu::cli {

FlagGroup step_flags();
// Nothing without --step. Throws support::Error on a bad value.
std::optional<jobs::StepOptions> step_options_from(const Arguments& arguments);

// A line for each step, under a heading for each launch.
std::string describe_steps(const jobs::StepResult& result);

}  // namespace ptxemu::cli
