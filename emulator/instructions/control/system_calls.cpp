#include "emulator/instructions/control/system_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "emulator/decode/program_builder.h"
#include "emulator/instructions/decoders.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/garbage.h"
#include "emulator/machine/observation.h"
#include "emulator/semantics/printf.h"

namespace ptxemu::emulator {
namespace {

// Reads memory on behalf of one thread. A system call's reads do not count as the kernel's traffic.
class ThreadReader : public PrintfMemory {
 public:
  ThreadReader(BlockState& block, ThreadId thread) : block_(block), thread_(thread) {}

  std::uint64_t read(std::uint64_t address, std::uint32_t size) override {
    const Counters before = block_.counters;
    std::uint64_t value = 0;
    block_.load(thread_, isa::Space::generic, address, std::as_writable_bytes(std::span(&value, 1)).first(size));
    block_.counters = before;
    return value;
  }

 private:
  BlockState& block_;
  ThreadId thread_;
};

void run_vprintf(const Op& op, BlockState& block, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) {
    const std::uint64_t format = block.registers.read(thread, op.sources[0]);
    const std::uint64_t arguments = block.registers.read(thread, op.sources[1]);
    if (format == 0) return block.registers.write(thread, op.results[0], ~std::uint64_t{0});
    ThreadReader reader(block, thread);
    Printed printed = format_printf(reader, format, arguments, 4 * op.sources[0].words);
    block.output.push_back({block.placement.block, thread.linear(), std::move(printed.text)});
    block.registers.write(thread, op.results[0], printed.arguments);
  });
}

void run_malloc(const Op& op, BlockState& block, const LaneSet& lanes) {
  const Garbage garbage(block.context.options.garbage_seed, Garbage::Stream::heap);
  lanes.for_each_thread([&](ThreadId thread) {
    const std::uint64_t alignment = op.sources.size() > 1 ? block.registers.read(thread, op.sources[1]) : 1;
    const auto chunk = block.context.memory.heap().allocate(block.registers.read(thread, op.sources[0]), alignment);
    for (std::uint32_t i = 0; chunk && i < chunk->size; ++i)
      chunk->host[i] = static_cast<std::byte>(garbage.word(i) >> 24);
    if (chunk && block.observation) block.observation->heap(thread.warp, {thread.lane, chunk->address, chunk->size});
    block.registers.write(thread, op.results[0], chunk ? chunk->address : 0);
  });
}

void run_free(const Op& op, BlockState& block, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) {
    const std::uint64_t address = block.registers.read(thread, op.sources[0]);
    if (const auto chunk = block.observation ? block.context.memory.heap().find(address, 0) : std::nullopt) {
      block.observation->heap(thread.warp, {thread.lane, chunk->address, chunk->size, true});
    }
    if (address == 0 || block.context.memory.heap().release(address)) return;
    throw Fault(support::ErrorKind::out_of_bounds, thread,
                fmt::format("free of {:#x}, which malloc did not return or which is already free", address));
  });
}

void run_assertfail(const Op& op, BlockState& block, const LaneSet& lanes) {
  const ThreadId thread = lanes.first();
  ThreadReader reader(block, thread);
  const auto argument = [&](std::size_t index) { return block.registers.read(thread, op.sources[index]); };
  throw Fault(support::ErrorKind::failed_assert, thread,
              fmt::format("assertion `{}` failed at {}:{}, in {}", reader.read_string(argument(0)),
                          reader.read_string(argument(1)), argument(2), reader.read_string(argument(3))));
}

// A graph's conditional handle is the address of its value.
void run_set_conditional(const Op& op, BlockState& block, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) {
    const auto value = static_cast<std::uint32_t>(block.registers.read(thread, op.sources[1]));
    block.store(thread, isa::Space::global, block.registers.read(thread, op.sources[0]),
                std::as_bytes(std::span(&value, 1)));
  });
}

struct SystemCall {
  std::string_view name;
  std::size_t arguments = 0;
  Handler handler = nullptr;
};

constexpr auto system_calls = std::to_array<SystemCall>({
    {"vprintf", 2, run_vprintf},
    {"malloc", 1, run_malloc},
    {"__cuda_syscall_aligned_malloc", 2, run_malloc},
    {"free", 1, run_free},
    {"__assertfail", 5, run_assertfail},
    {"cudaGraphSetConditional", 2, run_set_conditional},
});

}  // namespace

void emit_system_call(Lowering& lowering, std::string_view name, Slots results, Slots arguments) {
  const auto* call = std::ranges::find(system_calls, name, &SystemCall::name);
  if (call == system_calls.end()) lowering.unsupported(fmt::format("{} is defined in another module", name));
  if (arguments.size() != call->arguments)
    lowering.unsupported(fmt::format("{} takes {} arguments", name, call->arguments));
  if (results.empty()) results.push_back(lowering.temporary(2));
  lowering.emit({Primitive::system_call, call->handler}, std::move(results), std::move(arguments));
}

bool is_system_function(const isa::Function& function) {
  const auto* call = std::ranges::find(system_calls, function.name, &SystemCall::name);
  return !function.is_defined && !function.alias_of && call != system_calls.end() &&
         function.parameters.size() == call->arguments &&
         (function.registers.empty() || function.allocated_registers) &&
         std::ranges::none_of(function.variables, &isa::Variable::is_unsized);
}

// The body is a single op. Only calls through a pointer use it.
void emit_system_function(ProgramBuilder& builder) {
  const isa::Function& function = *builder.routine().function;
  const auto slots_of = [&](const std::vector<isa::Parameter>& parameters) {
    Slots slots;
    for (const isa::Parameter parameter : parameters) {
      if (parameter.space == isa::Space::reg) {
        slots.push_back(builder.routine().registers[parameter.index]);
        continue;
      }
      const isa::Variable& variable = function.variables[parameter.index];
      slots.push_back(builder.storage().location_of(variable)->rows->part(0, variable.size() > 4 ? 2 : 1));
    }
    return slots;
  };
  builder.add_op({{Primitive::system_call, std::ranges::find(system_calls, function.name, &SystemCall::name)->handler},
                  function.results.empty() ? Slots{builder.slots().temporary(0, 2)} : slots_of(function.results),
                  slots_of(function.parameters),
                  {},
                  nullptr});
}

}  // namespace ptxemu::emulator
