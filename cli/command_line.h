// The whole command line, as a function.
#pragma once

#include <string>
#include <vector>

#include "cli/terminal/terminal.h"

namespace ptxemu::cli {

// `words` are those after the program's name. Returns the exit code, unless a signal such as Ctrl-C comes: it then
// reports that, and ends the process by the signal.
int run_command_line(std::vector<std::string> words, Stream out, Stream err);

}  // namespace ptxemu::cli
