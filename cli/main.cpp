// The ptxemu program.
#include <iostream>

#include "cli/command_line.h"

int main(int argc, char** argv) { return ptxemu::cli::run_command_line({argv + 1, argv + argc}, std::cout, std::cerr); }
