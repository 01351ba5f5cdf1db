#include "sanitizer/values/flow.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "isa/allocated_form.h"

namespace ptxemu::sanitizer {
namespace {

using Kind = TaintRule::Kind;
using Shape = isa::Operand::Shape;

constexpr ShadowRegister first_row = ShadowLayout::carry + 1;

std::uint32_t words_in(const isa::Variable& variable) { return static_cast<std::uint32_t>((variable.size() + 3) / 4); }

const emulator::Routine& routine_holding(const emulator::Program& program, const isa::Instruction& instruction) {
  return *std::ranges::find_if(program.routines, [&](const emulator::Routine& routine) {
    const std::vector<isa::Instruction>& body = routine.function->body;
    return !std::less()(&instruction, body.data()) && std::less()(&instruction, body.data() + body.size());
  });
}

class TaintRuleBuilder {
 public:
  TaintRuleBuilder(const ShadowLayout& cells, const emulator::Routine& routine, const isa::Instruction& instruction)
      : layout_(cells), routine_(routine), instruction_(instruction), opcode_(instruction.mnemonic.opcode()) {}

  TaintRule build(const emulator::Segment* ended) && {
    if (const auto* exit = ended != nullptr ? std::get_if<emulator::exits::Collective>(&ended->exit) : nullptr) {
      flow_.collective = &exit->op;
    }
    if (instruction_.guard) {
      const bool branches = opcode_ == "bra" || opcode_ == "brx" || opcode_ == "ret" || opcode_ == "exit";
      flow_.guard = {field_of({isa::RegisterRef{instruction_.guard->predicate}}, isa::Type::pred),
                     branches ? "a branch" : "a guard"};
    }
    if (opcode_ == "call") {
      add_call(ended == nullptr);
    } else {
      classify();
      add_operands();
    }
    list_cells();
    return std::move(flow_);
  }

 private:
  bool has(std::string_view modifier) const { return instruction_.mnemonic.has(modifier); }

  Field field_of(const isa::Term& term, isa::Type type) const {
    const auto size = static_cast<std::uint8_t>(isa::bytes_of(type));
    Field field{.size = size,
                .extent = size,
                .is_predicate = type == isa::Type::pred,
                .is_signed = isa::kind_of(type) == isa::TypeKind::signed_integer};
    if (const auto* immediate = term.as<isa::Immediate>()) {
      field.constant = field.is_predicate ? std::uint64_t{immediate->bits != 0} : immediate->bits_as(type);
    }
    if (const auto* reference = term.as<isa::RegisterRef>()) {
      emulator::Slot slot = routine_.registers[reference->id];
      slot.negated = slot.is_predicate() && reference->negated;
      field.slot = slot;
      field.cell = layout_.of(slot);
      field.is_predicate = slot.is_predicate();
      field.extent = static_cast<std::uint8_t>(isa::bytes_of(routine_.function->registers[reference->id].type));
      field.size = std::min(field.size, field.extent);
    }
    return field;
  }

  // The variable that a term names, if it lives in rows, and its first cell.
  std::optional<std::pair<const isa::Variable*, ShadowRegister>> rows_of(const isa::Term& term) const {
    const auto* symbol = term.as<isa::Symbol>();
    if (symbol == nullptr || symbol->kind != isa::Symbol::Kind::function_variable) return std::nullopt;
    const std::optional<emulator::Slot>& rows = routine_.variables[symbol->index];
    if (!rows) return std::nullopt;
    return std::pair(&routine_.function->variables[symbol->index], layout_.of(*rows));
  }

  void demand_registers(const isa::Operand& operand, std::string_view use) {
    for (const isa::Term& term : operand.terms) {
      if (term.as<isa::RegisterRef>() != nullptr) flow_.demands.push_back({field_of(term, isa::Type::b64), use});
    }
  }

  // A call's values pass when its frame opens and closes, unless the driver serves it on the spot.
  void add_call(bool of_driver) {
    const isa::CallOperands call = isa::call_operands(instruction_);
    flow_.demands.push_back({field_of(*call.callee, isa::Type::b64), "a branch"});
    if (!of_driver) return;
    const auto passed = [&](const isa::Term& term) {
      const auto rows = rows_of(term);
      if (!rows) return field_of(term, isa::Type::b64);
      const auto size = static_cast<std::uint8_t>(std::min<std::uint64_t>(rows->first->size(), 8));
      return Field{.cell = rows->second, .size = size, .extent = size};
    };
    for (std::size_t i = 0; call.arguments != nullptr && i < call.arguments->terms.size(); ++i) {
      flow_.demands.push_back({passed(call.arguments->terms[i]), "a call of the driver"});
    }
    if (call.results != nullptr && !call.results->terms.empty()) flow_.results = {passed(call.results->terms[0])};
  }

  void classify() {
    const bool wmma = opcode_ == "wmma";
    if (opcode_ == "mov") {
      flow_.kind = has("pred") ? Kind::compute : Kind::move;
    } else if (opcode_ == "ld" || opcode_ == "ldu" || opcode_ == "ldmatrix" || (wmma && has("load"))) {
      flow_.kind = Kind::load;
    } else if ((opcode_ == "st" && !has("bulk")) || opcode_ == "stmatrix" || (wmma && has("store"))) {
      flow_.kind = Kind::store;
    } else if (opcode_ == "atom" || opcode_ == "red") {
      flow_.kind = Kind::atomic;
      flow_.replaces = has("exch");
    } else if (opcode_ == "cp") {
      flow_.kind = has("mbarrier") ? Kind::produce : Kind::copy;
    } else if (opcode_ == "shfl") {
      flow_.kind = Kind::shuffle;
    } else if (opcode_ == "vote" || opcode_ == "match" || opcode_ == "redux") {
      flow_.kind = has("ballot") ? Kind::ballot : Kind::reduce;
    } else if (opcode_ == "movmatrix") {
      flow_.kind = Kind::transpose;
    } else if (opcode_ == "mma" || wmma) {
      flow_.kind = Kind::multiply;
    } else if (has("mma_async")) {
      flow_.kind = Kind::accumulate;
    } else if (const isa::Effects effects = instruction_.effects; !effects.ordered && !effects.convergent) {
      flow_.kind = Kind::compute;
      flow_.rule = rule_for(instruction_);
    }
    if (opcode_ == "ldmatrix" || opcode_ == "stmatrix") {
      flow_.layout = has("trans") ? TaintRule::Layout::matrix_columns : TaintRule::Layout::matrix_rows;
    } else if (wmma || (flow_.kind == Kind::atomic && instruction_.mnemonic.vector_size() > 1)) {
      flow_.layout = TaintRule::Layout::pieces;
    }
  }

  // Whether an operand that is read holds data, rather than saying what to do.
  bool is_data(std::size_t index) const {
    switch (flow_.kind) {
      case Kind::produce:
      case Kind::load:
      case Kind::copy: return false;
      case Kind::store:
      case Kind::ballot:
      case Kind::reduce: return index == 1;
      case Kind::atomic: return !has("L2::cache_hint") || index + 1 < instruction_.operands.size();
      case Kind::shuffle: return index <= 3;
      default: return true;
    }
  }

  void add_operands() {
    for (std::size_t index = 0; index < instruction_.operands.size(); ++index) {
      const isa::Operand& operand = instruction_.operands[index];
      if (operand.shape == Shape::address || operand.shape == Shape::element) {
        demand_registers(operand, "an address");
      } else if (operand.role != isa::Role::read) {
        for (const isa::Term& term : operand.terms) flow_.results.push_back(field_of(term, operand.type));
      } else if (is_data(index)) {
        add_sources(operand);
      } else {
        demand_registers(operand, opcode_ == "brx" ? "a branch" : "an operand that controls its instruction");
      }
    }
    if (instruction_.predicate_result) {
      flow_.results.push_back(field_of(*instruction_.predicate_result, isa::Type::pred));
    }
    const isa::Effects effects = instruction_.effects;
    const Field carry{.cell = ShadowLayout::carry, .size = 1, .extent = 1, .is_predicate = true};
    if (effects.reads_carry) flow_.sources.push_back(carry);
    if (effects.writes_carry) flow_.results.push_back(carry);
    if (opcode_ == "ld") move_through_rows(instruction_.operands[1], flow_.sources);
    if (opcode_ == "st" && flow_.kind == Kind::store) move_through_rows(instruction_.operands[0], flow_.results);
  }

  void add_sources(const isa::Operand& operand) {
    for (const isa::Term& term : operand.terms) {
      if (term.as<isa::Sink>() != nullptr && flow_.kind == Kind::store) {
        flow_.layout = TaintRule::Layout::pieces;
      } else {
        flow_.sources.push_back(field_of(term, operand.type));
      }
    }
  }

  // A load or a store of a variable that lives in rows is a move.
  void move_through_rows(const isa::Operand& address, std::vector<Field>& fields) {
    const auto rows = address.terms.empty() ? std::nullopt : rows_of(address.terms.front());
    if (!rows) return;
    const auto size = static_cast<std::uint8_t>(isa::bytes_of(instruction_.mnemonic.types().front()));
    const std::uint64_t count = std::max(flow_.sources.size(), flow_.results.size());
    const auto offset = static_cast<std::uint64_t>(address.offset);
    if (offset > rows->first->size() || count * size > rows->first->size() - offset) return;  // it will fault
    for (std::uint64_t at = offset; at < offset + count * size; at += size) {
      fields.push_back(
          {static_cast<ShadowRegister>(rows->second + at / 4), static_cast<std::uint8_t>(at % 4), size, size});
    }
    flow_.merges = flow_.kind == Kind::store && size < 4;
    flow_.kind = Kind::move;
    flow_.layout = TaintRule::Layout::whole;
  }

  void list_cells() {
    const auto list = [](std::vector<ShadowRegister>& cells, const Field& field) {
      for (std::uint32_t word = 0; field.cell != ShadowLayout::none && word < field.words(); ++word) {
        cells.push_back(field.cell + word);
      }
    };
    if (flow_.guard) list(flow_.reads, flow_.guard->field);
    for (const TaintRule::RequiredOperand& demand : flow_.demands) list(flow_.reads, demand.field);
    for (const Field& field : flow_.sources) list(flow_.reads, field);
    for (const Field& field : flow_.results) list(flow_.writes, field);
  }

  const ShadowLayout& layout_;
  const emulator::Routine& routine_;
  const isa::Instruction& instruction_;
  std::string_view opcode_;
  TaintRule flow_;
};

}  // namespace

ShadowLayout::ShadowLayout(const emulator::Program& program)
    : program_(program), tracked_(first_row + program.rows + program.block_rows) {
  std::vector<bool> preset(tracked_.size());
  for (const emulator::Preset& each : program.presets) {
    std::fill_n(preset.begin() + position_of(each.slot), std::max<std::uint32_t>(each.slot.words, 1), true);
  }
  at_start_ = {carry};
  for (const emulator::Routine& routine : program.routines) track(routine, preset);
}

ShadowRegister ShadowLayout::position_of(emulator::Slot slot) const {
  return first_row + slot.row + (slot.kind == emulator::Slot::Kind::per_block ? program_.rows : 0);
}

ShadowRegister ShadowLayout::of(emulator::Slot slot) const {
  return tracked_[position_of(slot)] ? position_of(slot) : none;
}

void ShadowLayout::track(const emulator::Routine& routine, const std::vector<bool>& preset) {
  const isa::Function& function = *routine.function;
  std::vector<ShadowRegister>& own = in_routines_.emplace_back();
  const auto add = [&](emulator::Slot slot, std::uint32_t words, bool outlives_calls) {
    for (ShadowRegister cell = position_of(slot); cell < position_of(slot) + words && !preset[cell]; ++cell) {
      // The driver's own functions have no instructions to write their results.
      if (!tracked_[cell] && function.is_defined) at_start_.push_back(cell);
      if (!outlives_calls && function.is_defined) own.push_back(cell);
      tracked_[cell] = true;
    }
  };
  for (isa::RegisterId id = 0; id < function.registers.size(); ++id) {
    const emulator::Slot slot = routine.registers[id];
    const bool physical = program_.physical_registers != 0 &&
                          slot.row < (slot.is_predicate() ? isa::physical_predicates : program_.physical_registers);
    add(slot, std::max<std::uint32_t>(slot.words, 1), physical || function.registers[id].module_scope);
  }
  for (std::size_t i = 0; i < function.variables.size(); ++i) {
    if (routine.variables[i]) add(*routine.variables[i], words_in(function.variables[i]), false);
  }
  // Parameters whose addresses are taken still pass through rows.
  for (const emulator::Slot slot : routine.parameters) tracked_[position_of(slot)] = true;
  for (const emulator::Slot slot : routine.results) tracked_[position_of(slot)] = true;
}

std::string ShadowLayout::name_of(ShadowRegister cell, InstructionIndex site) const {
  if (cell == carry) return "the carry flag";
  const isa::Instruction& instruction = *program_.instructions[site].instruction;
  const emulator::Routine& routine = routine_holding(program_, instruction);
  const isa::Function& function = *routine.function;
  const auto covers = [&](emulator::Slot slot, std::uint32_t words) {
    return cell - position_of(slot) < std::max(words, 1U);
  };
  std::string name;
  isa::for_each_register(instruction, [&](isa::RegisterId id, isa::Role role) {
    const emulator::Slot slot = routine.registers[id];
    if (covers(slot, slot.words) && (name.empty() || role != isa::Role::write)) name = function.registers[id].name;
  });
  for (std::size_t i = 0; i < function.variables.size(); ++i) {
    const isa::Variable& variable = function.variables[i];
    if (routine.variables[i] && covers(*routine.variables[i], words_in(variable))) name = variable.name;
  }
  return name;
}

std::vector<TaintRule> flows_of(const emulator::Program& program, const ShadowLayout& cells) {
  // The segment that an instruction ends with a call or a meeting.
  std::vector<const emulator::Segment*> ended(program.instructions.size());
  for (const emulator::Segment& segment : program.segments) {
    if (std::holds_alternative<emulator::exits::Call>(segment.exit) ||
        std::holds_alternative<emulator::exits::Collective>(segment.exit)) {
      ended[segment.end_instruction - 1] = &segment;
    }
  }
  std::vector<TaintRule> flows;
  flows.reserve(program.instructions.size());
  for (const emulator::DecodedInstruction& decoded : program.instructions) {
    const isa::Instruction& instruction = *decoded.instruction;
    flows.push_back(
        TaintRuleBuilder(cells, routine_holding(program, instruction), instruction).build(ended[flows.size()]));
  }
  return flows;
}

}  // namespace ptxemu::sanitizer
