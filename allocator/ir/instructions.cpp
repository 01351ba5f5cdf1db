// Making the instructions that the allocator adds, and turning instructions into operations.
#include "allocator/ir/instructions.h"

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

void add_ref(Op::ValueRefs& refs, isa::RegisterId id, bool tied) {
  const auto known = std::ranges::find(refs, id, &ValueRef::name);
  if (known == refs.end()) {
    refs.push_back({.value = id, .name = id, .tied = tied});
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

Op op_for(const ir::Function& function, std::uint32_t instruction) {
  Op op{.instruction = instruction};
  const isa::Instruction& text = function.instruction(op);
  op.movable = text.form != nullptr && text.effects.is_pure() && !reads_changing_register(text);
  const bool discards = isa::discards_accumulators(text);
  isa::for_each_register(text, [&](isa::RegisterId id, isa::Role role) {
    if (discards && role == isa::Role::read_write) role = isa::Role::write;
    if (text.form == nullptr) role = isa::Role::read_write;
    const bool tied = role == isa::Role::read_write || (role == isa::Role::write && text.guard);
    if (role == isa::Role::read || tied) add_ref(op.uses, id, tied);
    if (role != isa::Role::read) add_ref(op.defs, id, tied);
  });
  hide_pinned_values(function, op);
  return op;
}

bool names_pinned_value(const ir::Function& function, const Op& op) {
  bool names = false;
  isa::for_each_register(function.instruction(op),
                         [&](Value value, isa::Role) { names |= function.values[value].pinned_reg.has_value(); });
  return names;
}

void hide_pinned_values(const ir::Function& function, Op& op) {
  if (!names_pinned_value(function, op)) return;
  op.movable = false;
  const auto is_pinned = [&](const ValueRef& ref) { return function.values[ref.value].pinned_reg.has_value(); };
  for (Op::ValueRefs* refs : {&op.uses, &op.defs}) {
    refs->erase(std::remove_if(refs->begin(), refs->end(), is_pinned), refs->end());
  }
}

void OpWriter::anchor_at(std::optional<std::uint32_t> anchor) {
  const isa::Function& ptx = function_.ptx;
  span_ = anchor ? ptx.body[*anchor].span : ptx.span;
  location_ = anchor ? ptx.body[*anchor].location : std::nullopt;
  line_ = anchor ? ptx.body[*anchor].input_line() : ptx.span.line;
}

OpWriter& OpWriter::for_value(std::optional<std::uint32_t> anchor, isa::Origin::Kind kind, Value value) {
  anchor_at(anchor);
  origin_ = isa::origin_of_added_code(kind, line_, {function_.name(value)});
  return *this;
}

OpWriter& OpWriter::replacing(std::uint32_t anchor) {
  anchor_at(anchor);
  origin_ = function_.ptx.body[anchor].origin;
  return *this;
}

Op& OpWriter::add(isa::Instruction instruction) {
  instruction.span = span_;
  instruction.location = location_;
  instruction.origin = origin_;
  isa::validate(module_, function_.ptx, instruction);
  function_.ptx.body.push_back(std::move(instruction));
  return ops_.emplace_back(op_for(function_, static_cast<std::uint32_t>(function_.ptx.body.size() - 1)));
}

}  // namespace ptxemu::allocator
