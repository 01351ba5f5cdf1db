// A profile, as tables for a terminal.
#pragma once

#include <string>

#include "traces/profile/profile.h"

namespace ptxemu::cli {

// Each kernel's metrics and its busiest lines.
std::string describe_profile(const traces::Profile& profile);

}  // namespace ptxemu::cli
