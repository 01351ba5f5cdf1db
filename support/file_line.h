// Where in a launch file something was written, for errors that are found later.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "support/diagnostic.h"

namespace ptxemu::support {

// It is empty for a value that came from the command line.
struct FileLine {
  std::string file;
  std::uint32_t line = 0;
};

// Calls `action`. If that throws an Error with no location, the error gets this one, and `subject` before its message.
template <class Action>
auto at_line(const FileLine& place, const std::string& subject, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    Diagnostic diagnostic = error.diagnostic();
    if (!diagnostic.file.empty()) throw;
    if (!subject.empty()) diagnostic.message = subject + ": " + diagnostic.message;
    diagnostic.file = place.file;
    diagnostic.where.line = place.line;
    throw Error(std::move(diagnostic));
  }
}

}  // namespace ptxemu::support
