// Branches, calls, returns, exits and traps.
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "emulator/decode/lowering.h"
#include "emulator/decode/program_builder.h"
#include "emulator/instructions/control/system_calls.h"
#include "emulator/instructions/decoders.h"
#include "emulator/machine/fault.h"

namespace ptxemu::emulator {
namespace {

// .uni is ignored, since the scheduler detects uniform branches itself.
template <class Kind>
void decode_exit(Lowering& lowering) {
  lowering.take("uni");
  lowering.builder().end_segment_with(Kind{});
}

void decode_brx(Lowering& lowering) {
  lowering.take_any({"idx", "uni"});
  lowering.builder().end_segment_with(exits::Switch{.index = lowering.source(0)});
}

void run_trap(const Op& op, BlockState&, const LaneSet& lanes) {
  throw Fault(support::ErrorKind::trap, lanes.first(), fmt::format("{} executed", op.instruction->mnemonic.text()));
}

void decode_trap(Lowering& lowering) { lowering.emit({Primitive::trap, &run_trap}, {}, {}); }

// The declared type of a callee's parameter or result, which gives an immediate or a sink its type.
isa::Type declared_type(const Lowering& lowering, const isa::CallOperands& call, bool is_result, std::size_t index) {
  const isa::Module& module = lowering.module();
  const isa::Function& caller = *lowering.builder().routine().function;
  const isa::Symbol symbol = *(call.targets != nullptr ? call.targets : call.callee)->as<isa::Symbol>();
  if (symbol.kind == isa::Symbol::Kind::prototype) {
    const isa::Prototype& prototype = caller.prototypes[symbol.index];
    return (is_result ? prototype.results : prototype.parameters)[index].type;
  }
  isa::FunctionId id = symbol.index;
  if (symbol.kind == isa::Symbol::Kind::call_targets) id = caller.call_targets[symbol.index].functions.front();
  if (const isa::Variable* table = module.variable(caller, symbol)) {
    const auto* first =
        table->initializer.empty() ? nullptr : std::get_if<isa::InitialAddress>(&table->initializer.front());
    if (first == nullptr || first->symbol.kind != isa::Symbol::Kind::function) {
      lowering.unsupported(fmt::format("{} does not start with a function", table->name));
    }
    id = first->symbol.index;
  }
  const isa::Function& callee = module.functions[id];
  const isa::Parameter parameter = (is_result ? callee.results : callee.parameters).at(index);
  return parameter.space == isa::Space::reg ? callee.registers[parameter.index].type
                                            : callee.variables[parameter.index].type;
}

// One argument or result. For a .param variable, `first` is its first word and `words` is its size.
struct Passed {
  Slot first;
  std::uint64_t words = 0;
};

std::vector<Passed> passed_by(Lowering& lowering, const isa::CallOperands& call, bool is_result) {
  std::vector<Passed> passed;
  const isa::Operand* list = is_result ? call.results : call.arguments;
  for (std::size_t i = 0; list != nullptr && i < list->terms.size(); ++i) {
    const isa::Term& term = list->terms[i];
    const isa::Variable* variable = lowering.variable_of(term);
    if (variable != nullptr && variable->space == isa::Space::param) {
      const VariableLocation& location = lowering.location_of(*variable);
      if (location.addressable)
        lowering.unsupported(fmt::format("{} is passed on, and has an address", variable->name));
      passed.push_back({*location.rows, words_in(variable->size())});
      continue;
    }
    const isa::Type type =
        term.as<isa::RegisterRef>() != nullptr ? list->type : declared_type(lowering, call, is_result, i);
    const Slot slot = is_result ? lowering.result(term, type) : lowering.source(term, type);
    passed.push_back({slot, slot.words});
  }
  return passed;
}

std::vector<Slot> word_by_word(const std::vector<Passed>& values) {
  std::vector<Slot> slots;
  for (const auto& [first, words] : values) {
    if (first.is_predicate()) slots.push_back(first);
    for (std::uint32_t word = 0; word < words; ++word) slots.push_back(first.part(word));
  }
  return slots;
}

Slots value_by_value(const std::vector<Passed>& values) {
  Slots slots;
  for (const auto& [first, words] : values) slots.push_back(first.part(0, std::min<std::uint64_t>(words, 4)));
  return slots;
}

void decode_call(Lowering& lowering) {
  lowering.take("uni");
  const isa::CallOperands call = isa::call_operands(lowering.instruction());
  const std::vector<Passed> arguments = passed_by(lowering, call, false);
  const std::vector<Passed> results = passed_by(lowering, call, true);
  if (const auto* symbol = call.callee->as<isa::Symbol>()) {
    const isa::Function& callee = lowering.module().functions[symbol->index];
    if (!callee.is_defined && !callee.alias_of) {
      return emit_system_call(lowering, callee.name, value_by_value(results), value_by_value(arguments));
    }
  }
  lowering.builder().end_segment_with(
      exits::Call{lowering.source(*call.callee, isa::Type::u64), word_by_word(arguments), word_by_word(results)});
}

constexpr auto decoders = std::to_array<Decoder>({
    {Opcode::bra, decode_exit<exits::Jump>},
    {Opcode::brx, decode_brx},
    {Opcode::call, decode_call},
    {Opcode::ret, decode_exit<exits::Return>},
    {Opcode::exit, decode_exit<exits::EndThread>},
    {Opcode::trap, decode_trap},
    {Opcode::brkpt, decode_trap},
});

}  // namespace

Decoders control_flow_decoders() { return decoders; }

}  // namespace ptxemu::emulator
