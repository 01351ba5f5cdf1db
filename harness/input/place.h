// Where in a launch file something was written, for errors that are found later.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "isa/diagnostic.h"

namespace ptxemu::harness {

// Empty for what came from flags.
struct Place {
  std::string file;
  std::uint32_t line = 0;
};

// Calls `action`. An error of its that has no place of its own gets this one, and `subject` before its message.
template <class Action>
auto at_place(const Place& place, const std::string& subject, Action action) {
  try {
    return action();
  } catch (const isa::Error& error) {
    isa::Diagnostic diagnostic = error.diagnostic();
    if (!diagnostic.file.empty()) throw;
    if (!subject.empty()) diagnostic.message = subject + ": " + diagnostic.message;
    diagnostic.file = place.file;
    diagnostic.where.line = place.line;
    throw isa::Error(std::move(diagnostic));
  }
}

}  // namespace ptxemu::harness
