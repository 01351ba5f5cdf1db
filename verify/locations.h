// An instruction and a thread, as a report names them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "emulator/machine/observer.h"
#include "isa/instruction.h"
#include "isa/module.h"
#include "isa/runnable_module.h"
#include "isa/types.h"

namespace ptxemu::verify {

// One side of a comparison, which can be run again.
struct Rerun {
  const isa::RunnableModule& runnable;
  // Runs all of its launches from the start, with this observer, and with this seed for the garbage in uninitialised
  // storage.
  std::function<void(emulator::Observer& observer, std::uint64_t garbage_seed)> run;
  // Whether that run uses the physical register file, where the names of allocated registers overlap.
  bool physical = true;
};

// An instruction, in the module that ran.
struct InstructionRef {
  const isa::Function* function = nullptr;
  const isa::Instruction* instruction = nullptr;
};

struct QuotedInstruction {
  // The location is in a file that the user has: for code that we allocated, the allocator's input.
  std::string file;
  std::uint32_t line = 0;
  std::string instruction;
  // For allocated code, what it stands for: "add.s32 %r47, %r3, 1" or "spill %r47".
  std::optional<std::string> origin;
};

QuotedInstruction quote(const isa::RunnableModule& runnable, InstructionRef ref);

struct BlockName {
  std::size_t launch = 0;
  std::uint64_t index = 0;

  auto operator<=>(const BlockName&) const = default;
};

struct ThreadName {
  std::size_t launch = 0;
  isa::Dim3 block;
  isa::Dim3 thread;
};

// An observer that knows which launch is running.
class LaunchCounter : public emulator::Observer {
 public:
  void on_launch(const emulator::LaunchEvent& event) override;

 protected:
  BlockName block_of(const emulator::WarpEvent& event) const { return {launches_ - 1, event.block}; }
  ThreadName thread_of(const emulator::WarpEvent& event, std::uint32_t lane) const;

 private:
  std::size_t launches_ = 0;
  isa::Dim3 grid_;
  isa::Dim3 block_;
};

}  // namespace ptxemu::verify
