// What the sanitizer reports.
#pragma once

#include <cstdint>
#include <string>

#include "isa/diagnostic.h"
#include "isa/types.h"

namespace ptxemu::emulator {

// A race, or a use of a value that was never written. It stands for all the threads that do the same on its two lines.
struct Finding {
  // What one thread does at one instruction.
  struct Deed {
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
  isa::Diagnostic diagnostic;
  // At the earlier access, or where the value was first read.
  isa::Diagnostic note;

  std::string kernel;
  Deed deed;
  Deed cause;
  Object object;
};

}  // namespace ptxemu::emulator
