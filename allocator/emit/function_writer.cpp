// Writing assigned operations as PTX instructions on physical registers.
#include "allocator/emit/function_writer.h"

#include <fmt/core.h>

#include "allocator/ir/instructions.h"
#include "isa/allocated_form.h"
#include "isa/text/origins.h"
#include "isa/validation/validator.h"

namespace ptxemu::allocator {
namespace {

using isa::Type;
using OriginKind = isa::Origin::Kind;

}  // namespace

FunctionWriter::FunctionWriter(const isa::Module& module, ir::Function& function, const SpillFrame& frame,
                               Recording& recording)
    : module_(module),
      function_(function),
      frame_(frame),
      recording_(recording),
      allocated_(recording.record.allocated) {
  allocated_ = without_body(function.ptx);
  allocated_.registers = {};
  for (std::vector<isa::Parameter>* parameters : {&allocated_.results, &allocated_.parameters}) {
    for (isa::Parameter& parameter : *parameters) {
      if (parameter.space != isa::Space::reg) continue;
      const Value value = std::exchange(parameter.index, static_cast<isa::RegisterId>(allocated_.registers.size()));
      signature_[value] = parameter.index;
      allocated_.registers.push_back(function.ptx.registers[value]);
    }
  }
  if (frame.local_bytes > 0) local_array_ = add_array(isa::Space::local, frame.local_bytes, frame.local_alignment);
  if (frame.shared_bytes > 0) shared_array_ = add_array(isa::Space::shared, frame.shared_bytes, sizeof(std::uint32_t));
}

isa::Symbol FunctionWriter::add_array(isa::Space space, std::uint64_t bytes, std::uint32_t alignment) {
  const auto is_taken = [&](const std::string& name) {
    return std::ranges::count(allocated_.variables, name, &isa::Variable::name) > 0 ||
           std::ranges::count(module_.variables, name, &isa::Variable::name) > 0;
  };
  const std::string stem = fmt::format("{}{}", isa::spill_array_prefix, space == isa::Space::shared ? "_shared" : "");
  std::string name = stem;
  for (int number = 1; is_taken(name); ++number) name = fmt::format("{}{}", stem, number);
  allocated_.variables.push_back(
      {.name = name, .space = space, .dimensions = {bytes}, .declared_alignment = alignment, .span = allocated_.span});
  return {isa::Symbol::Kind::function_variable, static_cast<std::uint32_t>(allocated_.variables.size() - 1)};
}

isa::RegisterId FunctionWriter::physical(Type type, RegisterNumber reg) {
  const auto [entry, is_new] = physical_.try_emplace({type, reg}, allocated_.registers.size());
  if (is_new) {
    allocated_.registers.push_back(isa::physical_register(type, reg));
    std::uint32_t& count = type == Type::pred ? named_registers_.predicates : named_registers_.registers;
    count = std::max(count, reg + std::max(isa::words_of(type), 1U));
  }
  return entry->second;
}

isa::Operand FunctionWriter::operand_at(Type type, RegisterNumber reg) { return register_operand(physical(type, reg)); }

FunctionWriter::OriginPtr FunctionWriter::origin_for(OriginKind kind, std::vector<std::string> names) const {
  return isa::origin_of_added_code(kind, line(), std::move(names));
}

void FunctionWriter::add(Kind kind, OriginPtr origin, isa::Instruction instruction) {
  instruction.span = anchor_ != nullptr ? anchor_->span : allocated_.span;
  instruction.location = anchor_ != nullptr ? anchor_->location : std::nullopt;
  instruction.origin = std::move(origin);
  isa::validate(module_, allocated_, instruction);
  allocated_.body.push_back(std::move(instruction));
  recording_.record.provenance.push_back({.kind = kind});
}

// base = array + 4 * (tid.x + ntid.x * (tid.y + ntid.y * tid.z)). Nothing is live yet, so R0 and R1 are free.
void FunctionWriter::write_prologue() {
  if (frame_.shared_bytes == 0) return;
  const isa::Operand index = operand_at(Type::b32, 0);
  const isa::Operand size = operand_at(Type::b32, 1);
  const isa::Operand base = operand_at(Type::b32, frame_.shared_base);
  const auto step = [&](const char* mnemonic, std::initializer_list<isa::Operand> operands) {
    add(Kind::spill_address, origin_for(OriginKind::spill_address), make_instruction(mnemonic, operands));
  };
  // Before PTX 2.0 these registers have 16 bits.
  const char* const read = module_.effective_version().major < 2 ? "cvt.u32.u16" : "mov.u32";
  step(read, {index, special_operand({isa::Special::tid, 2})});
  for (const std::uint8_t axis : {1, 0}) {
    step(read, {size, special_operand({isa::Special::ntid, axis})});
    step(read, {base, special_operand({isa::Special::tid, axis})});
    step("mad.lo.u32", {index, index, size, base});
  }
  step("mov.u32", {base, symbol_operand(shared_array_)});
  step("mad.lo.u32", {base, index, integer_operand(sizeof(std::uint32_t)), base});
  if (frame_.saved_base) {
    write_transfer(Kind::spill, origin_for(OriginKind::spill), Type::b32, frame_.shared_base,
                   {.offset = *frame_.saved_base});
  }
}

void FunctionWriter::write(const Op& op) {
  switch (op.kind) {
    case Op::Kind::instruction:
    case Op::Kind::rematerialization: write_instruction(op); break;
    case Op::Kind::undefined:
    case Op::Kind::change_allocatable: break;
    case Op::Kind::copy:
      if (op.defs[0].reg == op.uses[0].reg) break;
      add(Kind::copy, origin_for(OriginKind::copy, {function_.name(op.uses[0].value)}),
          make_copy(function_.type(op.defs[0].value), operand_for(op.defs[0]), operand_for(op.uses[0])));
      break;
    case Op::Kind::swap: write_swap(op); break;
    case Op::Kind::spill: write_slot_access(Kind::spill, op.uses[0], frame_.slots[op.defs[0].value]); break;
    case Op::Kind::reload: write_slot_access(Kind::reload, op.defs[0], frame_.slots[op.uses[0].value]); break;
  }
}

void FunctionWriter::write_instruction(const Op& op) {
  allocated_.body.push_back(instantiate(
      function_, op, [&](const ValueRef& ref) { return physical(function_.type(ref.value), ref.reg); },
      [&](Value value) {
        const std::optional<RegisterNumber> pinned_reg = function_.values[value].pinned_reg;
        return pinned_reg ? physical(function_.type(value), *pinned_reg) : signature_.at(value);
      }));
  allocated_.body.back().pragmas.clear();
  recording_.record.provenance.push_back(
      {.kind = op.kind == Op::Kind::instruction ? Kind::original : Kind::rematerialization,
       .before = op.recorded,
       .aliases = recording_.ties[op.recorded]});
  if (frame_.saved_base && op.clobbers.registers > frame_.shared_base) {
    write_transfer(Kind::reload, origin_for(OriginKind::reload), Type::b32, frame_.shared_base,
                   {.offset = *frame_.saved_base});
  }
}

void FunctionWriter::write_swap(const Op& op) {
  const isa::Operand a = operand_for(op.uses[0]);
  const isa::Operand b = operand_for(op.uses[1]);
  for (const isa::Operand* result : {&a, &b, &a}) {
    add(Kind::swap, origin_for(OriginKind::swap, {function_.name(op.uses[0].value), function_.name(op.uses[1].value)}),
        make_instruction(typed("xor", function_.type(op.uses[0].value)), {*result, a, b}));
  }
}

void FunctionWriter::write_slot_access(Kind kind, const ValueRef& held, SpillFrame::Slot slot) {
  const OriginPtr origin =
      origin_for(kind == Kind::spill ? OriginKind::spill : OriginKind::reload, {function_.name(held.value)});
  const Type type = function_.type(held.value);
  if (!slot.shared || type != Type::b64) {
    write_transfer(kind, origin, type, held.reg, slot);
    return;
  }
  // The halves lie in different rows. In the register file they are the pair itself, so no extra register is needed.
  const isa::Operand halves = pair_operand(physical(Type::b32, held.reg), physical(Type::b32, held.reg + 1));
  if (kind == Kind::spill) add(Kind::repack, origin, make_copy(type, halves, operand_for(held)));
  write_transfer(kind, origin, Type::b32, held.reg, slot);
  write_transfer(kind, origin, Type::b32, held.reg + 1, {.shared = true, .offset = slot.offset + frame_.row_bytes});
  if (kind == Kind::reload) add(Kind::repack, origin, make_copy(type, operand_for(held), halves));
}

void FunctionWriter::write_transfer(Kind kind, const OriginPtr& origin, Type type, RegisterNumber reg,
                                    SpillFrame::Slot slot) {
  const isa::Operand held = operand_at(type, reg);
  const isa::Operand address =
      address_operand(slot.shared ? operand_at(Type::b32, frame_.shared_base) : symbol_operand(local_array_),
                      static_cast<std::int64_t>(slot.offset));
  const std::string suffix = typed(slot.shared ? "shared" : "local", type);
  if (kind == Kind::spill) {
    add(kind, origin, make_instruction("st." + suffix, {address, held}));
  } else {
    add(kind, origin, make_instruction("ld." + suffix, {held, address}));
  }
}

void FunctionWriter::write_input_jump(std::uint32_t instruction) {
  allocated_.body.push_back(function_.ptx.body[instruction]);
  allocated_.body.back().pragmas.clear();
  recording_.record.provenance.push_back({.kind = Kind::jump});
}

void FunctionWriter::add_jump(isa::Instruction jump) {
  OriginPtr origin = isa::origin_quoting(module_, allocated_, jump, line());
  add(Kind::jump, std::move(origin), std::move(jump));
}

void FunctionWriter::write_jump(isa::LabelId target) {
  add_jump(make_instruction("bra", {symbol_operand({isa::Symbol::Kind::label, target})}));
}

void FunctionWriter::write_return() { add_jump(make_instruction("ret", {})); }

}  // namespace ptxemu::allocator
