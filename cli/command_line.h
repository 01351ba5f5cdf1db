// The whole command line, as a function.
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace ptxemu::cli {

// `words` are those after the program's name. Returns the exit code.
int run_command_line(std::vector<std::string> words, std::ostream& out, std::ostream& err);

}  // namespace ptxemu::cli
