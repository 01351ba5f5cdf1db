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
  // The file that gets its standard output, and perhaps its standard error.
  std::optional<Path> output;
  bool errors_to_output = false;
  // Leave it to the program to act on the signals that ask us to end. Only one process at a time may have this.
  bool in_foreground = false;
};

struct ProcessEnd {
  int exit_code = 0;  // 128 + N after signal N
  std::optional<int> signal;
};

// The file that a command's first word stands for, if there is one.
std::optional<Path> find_program(const std::string& name);
// Waits for its end. It does not outlive us. Throws Error if it cannot be started.
ProcessEnd run_process(std::vector<std::string> words, const ProcessOptions& options);

// A new directory, which goes with all that is in it when this does.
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
