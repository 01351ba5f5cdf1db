// Running another program.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"

namespace ptxemu::support {

struct ProcessOptions {
  // Each is "NAME=value", and is set on top of our own environment.
  std::vector<std::string> environment;
  // The file that gets the program's standard output, and perhaps its standard error.
  std::optional<Path> output;
  bool errors_to_output = false;
  // Forward termination signals to the program, and let it decide. Only one child at a time may have this set.
  bool in_foreground = false;
};

struct ProcessEnd {
  int exit_code = 0;  // 128 + N after signal N
  std::optional<int> signal;
};

// Finds a program as a shell would find a command.
std::optional<Path> find_program(const std::string& name);
// Runs a program and waits for it to end. It is killed if we die first. Throws Error if it cannot be started.
ProcessEnd run_process(std::vector<std::string> words, const ProcessOptions& options);

// A new directory, which the destructor removes with all that is in it.
class TemporaryDirectory {
 public:
  // Throws Error.
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const Path& path() const { return path_; }
  Path operator/(std::string_view name) const { return path_ / name; }

 private:
  Path path_;
};

}  // namespace ptxemu::support
