// What `exec` does about its outputs before and after the program, whose own processes write them.
#pragma once

#include <vector>

#include "hosting/exec_settings.h"
#include "support/diagnostic.h"
#include "support/files.h"

namespace ptxemu::hosting {

// Makes the paths absolute and creates the directories, so that a bad path is refused before the program has run for an
// hour. Throws support::Error, also if an output could replace the GPU file or one of `inputs`.
void prepare_outputs(ExecSettings& settings, std::vector<support::Path> inputs, support::Warnings& warnings);

// Removes what a process was writing when it was killed.
void remove_drafts_of(const ProcessReport& process, const ExecSettings& settings);

}  // namespace ptxemu::hosting
