// What the sanitizer reports.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "isa/types.h"
#include "support/diagnostic.h"

namespace ptxemu::sanitizer {

// A race, a use of a value that was never written, or other undefined behaviour. One finding covers all threads that
// hit the same pair of lines.
struct Finding {
  // What one thread does at one instruction.
  struct Access {
    std::string action;  // "load", "store", "branch"
    isa::Dim3 block;
    isa::Dim3 thread;
  };
  // A byte of memory, or a register.
  struct Object {
    isa::Space space = isa::Space::reg;
    std::string name;
    std::uint64_t offset = 0;
  };

  // Points at the later access, or at the use. Its message is complete without the note.
  support::Diagnostic diagnostic;
  // Points at the earlier access, or at the first read of the value. Unset if there is only one instruction.
  std::optional<support::Diagnostic> note;

  std::string kernel;
  Access access;
  Access cause;
  Object object;
};

}  // namespace ptxemu::sanitizer
