// alloca, stacksave and stackrestore. A thread's stack grows upward.
#include <fmt/core.h>

#include <algorithm>

#include "emulator/decode/lowering.h"
#include "emulator/decode/program_builder.h"
#include "emulator/instructions/decoders.h"
#include "emulator/machine/fault.h"

namespace ptxemu::emulator {
namespace {

void run_alloca(const Op& op, BlockState& block, const LaneSet& lanes) {
  RegisterFile& registers = block.registers;
  const Slot top = *block.frame->routine->stack_top;
  lanes.for_each_thread([&](ThreadId thread) {
    const std::uint64_t size = registers.read(thread, op.sources[0]);
    const std::uint64_t alignment = std::max<std::uint64_t>(registers.read(thread, op.sources[1]), 16);
    const std::uint64_t address = isa::round_up(registers.read(thread, top), alignment);
    if (size > stack_limit || address + size > stack_limit) {
      throw Fault(support::ErrorKind::stack_overflow, thread,
                  fmt::format("stack overflow in an alloca of {} bytes", size),
                  fmt::format("a thread's stack holds {} KiB", stack_limit >> 10));
    }
    registers.write(thread, top, address + size);
    registers.write(thread, op.results[0], address);
  });
}

void run_stackrestore(const Op& op, BlockState& block, const LaneSet& lanes) {
  const Slot top = *block.frame->routine->stack_top;
  lanes.for_each_thread([&](ThreadId thread) {
    const std::uint64_t saved = block.registers.read(thread, op.sources[0]);
    if (saved < block.frame->end() || saved > stack_limit) {
      throw Fault(support::ErrorKind::out_of_bounds, thread,
                  fmt::format("stackrestore to {:#x}, which no stacksave of this call gave", saved));
    }
    block.registers.write(thread, top, saved);
  });
}

void decode_alloca(Lowering& lowering) {
  lowering.take_type();
  lowering.take_space();
  const Slot alignment = lowering.operand_count() > 2 ? lowering.source(2) : lowering.constant(0);
  lowering.emit({Primitive::alloca, &run_alloca}, {lowering.result(0)}, {lowering.source(1), alignment});
}

void decode_stacksave(Lowering& lowering) {
  lowering.take_type();
  lowering.emit_copy(lowering.result(0), *lowering.builder().routine().stack_top);
}

void decode_stackrestore(Lowering& lowering) {
  lowering.take_type();
  lowering.emit({Primitive::stack_restore, &run_stackrestore}, {}, {lowering.source(0)});
}

constexpr auto decoders = std::to_array<Decoder>({
    {Opcode::alloca, decode_alloca},
    {Opcode::stacksave, decode_stacksave},
    {Opcode::stackrestore, decode_stackrestore},
});

}  // namespace

Decoders stack_decoders() { return decoders; }

}  // namespace ptxemu::emulator
