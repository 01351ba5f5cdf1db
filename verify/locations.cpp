#include "verify/locations.h"

#include "isa/text/printer.h"

namespace ptxemu::verify {

QuotedInstruction quote(const isa::RunnableModule& code, InstructionRef step) {
  const isa::Instruction& instruction = *step.instruction;
  return {.file = (code.allocated_from ? code.allocated_from : code.module.source)->file,
          .line = code.allocated_from ? instruction.input_line() : instruction.span.line,
          .instruction = isa::print(code.module, *step.function, instruction),
          .origin = instruction.origin ? std::optional(instruction.origin->text) : std::nullopt};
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
