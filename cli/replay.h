// The command that runs one failing trial of verify --auto again.
#pragma once

#include "cli/command.h"
#include "jobs/verify_auto.h"

namespace ptxemu::cli {

// Gives each failing trial the user's command, narrowed to its module, its kernel and itself.
void add_replays(jobs::AutoResult& result, const Arguments& arguments);

}  // namespace ptxemu::cli
