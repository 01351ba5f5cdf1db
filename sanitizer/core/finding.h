// What the sanitizer reports.
#pragma once

#include <cstdint>
#include <string>

#include "isa/types.h"
#include "support/diagnostic.h"

namespace ptxemu::sanitizer {

// A race, or a use of a value that was never written. It stands for all the threads that do the same on its two lines.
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

  // At the later access, or at the use. Its message tells the whole story.
  support::Diagnostic diagnostic;
  // At the earlier access, or where the value was first read.
  support::Diagnostic note;

  std::string kernel;
  Access access;
  Access cause;
  Object object;
};

}  // namespace ptxemu::sanitizer
