// Making the instructions that the allocator adds, and turning instructions into operations.
#include "allocator/code/instructions.h"

#include <fmt/core.h>

#include <utility>

#include "isa/held_registers.h"
#include "isa/text/origins.h"
#include "isa/validation/validator.h"

namespace ptxemu::allocator {
namespace {

template <class T>
isa::Operand scalar_operand(T term) {
  isa::Operand operand;
  operand.terms.push_back({.value = std::move(term)});
  return operand;
}

bool reads_changing_register(const isa::Instruction& instruction) {
  bool reads = false;
  for_each_term<isa::SpecialRegister>(
      instruction, [&](isa::SpecialRegister special) { reads |= !isa::is_invariant(special.which); });
  return reads;
}

void add_access(Op::Accesses& accesses, isa::RegisterId id, bool tied) {
  const auto known = std::ranges::find(accesses, id, &Access::name);
  if (known == accesses.end()) {
    accesses.push_back({.value = id, .name = id, .tied = tied});
  } else {
    known->tied |= tied;
  }
}

}  // namespace

isa::Operand register_operand(isa::RegisterId id) { return scalar_operand(isa::RegisterRef{.id = id}); }
isa::Operand integer_operand(std::uint64_t value) { return scalar_operand(isa::Immediate{.bits = value}); }
isa::Operand special_operand(isa::SpecialRegister special) { return scalar_operand(special); }
isa::Operand symbol_operand(isa::Symbol symbol) { return scalar_operand(symbol); }

isa::Operand pair_operand(isa::RegisterId low, isa::RegisterId high) {
  isa::Operand pair = register_operand(low);
  pair.shape = isa::Operand::Shape::vector;
  pair.terms.push_back({.value = isa::RegisterRef{.id = high}});
  return pair;
}

isa::Operand address_operand(isa::Operand base, std::int64_t offset) {
  base.shape = isa::Operand::Shape::address;
  base.offset = offset;
  return base;
}

isa::Instruction make_instruction(std::string mnemonic, std::initializer_list<isa::Operand> operands) {
  return {.mnemonic = isa::Mnemonic(std::move(mnemonic)), .operands = operands};
}

std::string typed(std::string_view mnemonic, isa::Type type) {
  return fmt::format("{}.{}", mnemonic, isa::name_of(type));
}

isa::Instruction make_copy(isa::Type type, isa::Operand to, isa::Operand from) {
  // There is no mov.b8.
  return make_instruction(type == isa::Type::b8 ? "cvt.u8.u8" : typed("mov", type), {std::move(to), std::move(from)});
}

isa::Instruction make_predicate_save(isa::RegisterId word, isa::RegisterId predicate) {
  return make_instruction(
      "selp.b32", {register_operand(word), integer_operand(1), integer_operand(0), register_operand(predicate)});
}

isa::Instruction make_predicate_restore(isa::RegisterId predicate, isa::RegisterId word) {
  return make_instruction("setp.ne.b32", {register_operand(predicate), register_operand(word), integer_operand(0)});
}

Op op_for(const Code& code, std::uint32_t instruction) {
  Op op{.instruction = instruction};
  const isa::Instruction& text = code.instruction(op);
  op.movable = text.form != nullptr && text.effects.is_pure() && !reads_changing_register(text);
  const bool discards = isa::discards_accumulators(text);
  isa::for_each_register(text, [&](isa::RegisterId id, isa::Role role) {
    if (discards && role == isa::Role::read_write) role = isa::Role::write;
    if (text.form == nullptr) role = isa::Role::read_write;
    const bool tied = role == isa::Role::read_write || (role == isa::Role::write && text.guard);
    if (role == isa::Role::read || tied) add_access(op.uses, id, tied);
    if (role != isa::Role::read) add_access(op.defs, id, tied);
  });
  hide_pinned_values(code, op);
  return op;
}

bool names_pinned_value(const Code& code, const Op& op) {
  bool names = false;
  isa::for_each_register(code.instruction(op),
                         [&](Value value, isa::Role) { names |= code.values[value].home.has_value(); });
  return names;
}

void hide_pinned_values(const Code& code, Op& op) {
  if (!names_pinned_value(code, op)) return;
  op.movable = false;
  const auto is_pinned = [&](const Access& access) { return code.values[access.value].home.has_value(); };
  for (Op::Accesses* accesses : {&op.uses, &op.defs}) {
    accesses->erase(std::remove_if(accesses->begin(), accesses->end(), is_pinned), accesses->end());
  }
}

void OpWriter::stand_at(std::optional<std::uint32_t> anchor) {
  const isa::Function& function = code_.function;
  span_ = anchor ? function.body[*anchor].span : function.span;
  location_ = anchor ? function.body[*anchor].location : std::nullopt;
  line_ = anchor ? function.body[*anchor].input_line() : function.span.line;
}

OpWriter& OpWriter::serving(std::optional<std::uint32_t> anchor, isa::Origin::Kind kind, Value value) {
  stand_at(anchor);
  origin_ = isa::origin_of_added_code(kind, line_, {code_.name(value)});
  return *this;
}

OpWriter& OpWriter::replacing(std::uint32_t anchor) {
  stand_at(anchor);
  origin_ = code_.function.body[anchor].origin;
  return *this;
}

Op& OpWriter::add(isa::Instruction instruction) {
  instruction.span = span_;
  instruction.location = location_;
  instruction.origin = origin_;
  isa::validate(module_, code_.function, instruction);
  code_.function.body.push_back(std::move(instruction));
  return ops_.emplace_back(op_for(code_, static_cast<std::uint32_t>(code_.function.body.size() - 1)));
}

}  // namespace ptxemu::allocator
