// How anything watches a launch.
#pragma once

#include <cstdint>

#include "isa/module.h"

namespace ptxemu::emulator {

struct WarpEvent {
  std::uint64_t block = 0;  // linear index
  std::uint32_t sm = 0;
  std::uint32_t warp = 0;  // its slot on the SM
  std::uint64_t step = 0;  // how many instructions this warp issued before
  const isa::Function* function = nullptr;
  const isa::Instruction* instruction = nullptr;
  // The lanes that execute it. None do if its guard is false in all.
  std::uint32_t mask = 0;
};

// An observed launch runs on the calling thread, in a repeatable order. What an observer throws ends the launch.
class Observer {
 public:
  virtual ~Observer() = default;

  // Before a warp issues an instruction.
  virtual void on_instruction(const WarpEvent& event) = 0;
};

}  // namespace ptxemu::emulator
