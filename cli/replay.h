// The command that runs one failing trial of verify --auto again.
#pragma once

#include "cli/command.h"
#include "jobs/verify_auto.h"

namespace ptxemu::cli {

// Gives each failing trial a replay command: the user's own, narrowed to that module, kernel and trial.
void add_replays(jobs::AutoResult& result, const Arguments& arguments);

}  // namespace ptxemu::cli
