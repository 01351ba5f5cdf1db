#include "emulator/instructions/control/system_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "emulator/decode/program_builder.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/garbage.h"
#include "emulator/machine/observation.h"
#include "emulator/semantics/printf.h"

namespace ptxemu::emulator {
namespace {

// One thread's view of memory. What the driver reads is not the kernel's traffic.
class ThreadReader : public PrintfMemory {
 public:
  ThreadReader(Machine& machine, ThreadId thread) : machine_(machine), thread_(thread) {}

  std::uint64_t read(std::uint64_t address, std::uint32_t size) override {
    const Counters before = machine_.counters;
    std::uint64_t value = 0;
    machine_.load(thread_, isa::Space::generic, address, std::as_writable_bytes(std::span(&value, 1)).first(size));
    machine_.counters = before;
    return value;
  }

 private:
  Machine& machine_;
  ThreadId thread_;
};

void run_vprintf(const Op& op, Machine& machine, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) {
    const std::uint64_t format = machine.registers.read(thread, op.sources[0]);
    const std::uint64_t arguments = machine.registers.read(thread, op.sources[1]);
    if (format == 0) return machine.registers.write(thread, op.results[0], ~std::uint64_t{0});
    ThreadReader reader(machine, thread);
    Printed printed = format_printf(reader, format, arguments, 4 * op.sources[0].words);
    machine.output.push_back({machine.placement.block, thread.linear(), std::move(printed.text)});
    machine.registers.write(thread, op.results[0], printed.arguments);
  });
}

void run_malloc(const Op& op, Machine& machine, const LaneSet& lanes) {
  const Garbage garbage(machine.context.options.garbage_seed, Garbage::Stream::heap);
  lanes.for_each_thread([&](ThreadId thread) {
    const auto block = machine.context.memory.heap().allocate(machine.registers.read(thread, op.sources[0]));
    for (std::uint32_t i = 0; block && i < block->size; ++i)
      block->host[i] = static_cast<std::byte>(garbage.word(i) >> 24);
    if (block && machine.observation)
      machine.observation->heap(thread.warp, {thread.lane, block->address, block->size});
    machine.registers.write(thread, op.results[0], block ? block->address : 0);
  });
}

void run_free(const Op& op, Machine& machine, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) {
    const std::uint64_t address = machine.registers.read(thread, op.sources[0]);
    if (const auto block = machine.observation ? machine.context.memory.heap().find(address, 0) : std::nullopt) {
      machine.observation->heap(thread.warp, {thread.lane, block->address, block->size, true});
    }
    if (address == 0 || machine.context.memory.heap().release(address)) return;
    throw Fault(isa::ErrorKind::out_of_bounds, thread,
                fmt::format("free of {:#x}, which malloc did not return or which is already free", address));
  });
}

void run_assertfail(const Op& op, Machine& machine, const LaneSet& lanes) {
  const ThreadId thread = lanes.first();
  ThreadReader reader(machine, thread);
  const auto argument = [&](std::size_t index) { return machine.registers.read(thread, op.sources[index]); };
  throw Fault(isa::ErrorKind::failed_assert, thread,
              fmt::format("assertion `{}` failed at {}:{}, in {}", reader.read_string(argument(0)),
                          reader.read_string(argument(1)), argument(2), reader.read_string(argument(3))));
}

// A graph's conditional handle is the address of its value.
void run_set_conditional(const Op& op, Machine& machine, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) {
    const auto value = static_cast<std::uint32_t>(machine.registers.read(thread, op.sources[1]));
    machine.store(thread, isa::Space::global, machine.registers.read(thread, op.sources[0]),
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
  lowering.emit(call->handler, std::move(results), std::move(arguments));
}

bool is_system_function(const isa::Function& function) {
  const auto* call = std::ranges::find(system_calls, function.name, &SystemCall::name);
  return !function.is_defined && !function.alias_of && call != system_calls.end() &&
         function.parameters.size() == call->arguments && function.registers.empty() &&
         std::ranges::none_of(function.variables, &isa::Variable::is_unsized);
}

Op body_of_system_function(ProgramBuilder& builder) {
  const isa::Function& function = *builder.routine().function;
  const auto slots_of = [&](const std::vector<isa::Parameter>& parameters) {
    Slots slots;
    for (const isa::Parameter parameter : parameters) {
      const isa::Variable& variable = function.variables[parameter.index];
      slots.push_back(builder.storage().place_of(variable)->rows->part(0, variable.size() > 4 ? 2 : 1));
    }
    return slots;
  };
  return {.handler = std::ranges::find(system_calls, function.name, &SystemCall::name)->handler,
          .results = function.results.empty() ? Slots{builder.slots().temporary(0, 2)} : slots_of(function.results),
          .sources = slots_of(function.parameters)};
}

}  // namespace ptxemu::emulator
