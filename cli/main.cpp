// The ptxemu program.
#include <unistd.h>

#include <iostream>

#include "cli/command_line.h"

int main(int argc, char** argv) {
  using namespace ptxemu::cli;
  return run_command_line({argv + 1, argv + argc}, {std::cout, terminal_at(STDOUT_FILENO)},
                          {std::cerr, terminal_at(STDERR_FILENO)});
}
