#include "verify/locations.h"

#include "emulator/machine/lanes.h"
#include "emulator/machine/launch.h"
#include "isa/instruction.h"
#include "isa/runnable_module.h"
#include "isa/text/printer.h"

namespace ptxemu::verify {

QuotedInstruction quote(const isa::RunnableModule& runnable, InstructionRef ref) {
  const isa::Instruction& instruction = *ref.instruction;
  return {
      .file = (runnable.input() ? runnable.input() : runnable.module.source)->file,
      .line = runnable.input() ? instruction.input_line() : instruction.span.line,
      .instruction = isa::print(runnable.module, *ref.function, instruction),
      .origin = instruction.origin && !instruction.machine ? std::optional(instruction.origin->text) : std::nullopt};
}

void LaunchCounter::on_launch(const emulator::LaunchEvent& event) {
  ++launches_;
  grid_ = event.launch.grid;
  block_ = event.launch.block;
}

ThreadName LaunchCounter::thread_of(const emulator::WarpEvent& event, std::uint32_t lane) const {
  return {launches_ - 1, grid_.coordinates(event.block),
          block_.coordinates(emulator::ThreadId{event.warp_in_block, lane}.linear())};
}

}  // namespace ptxemu::verify
