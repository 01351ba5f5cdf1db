// The names of physical registers, and how spill code is told from the rest.
#include "isa/allocated_form.h"

#include <algorithm>

#include "isa/call_graph.h"
#include "isa/numbered_name.h"

namespace ptxemu::isa {
namespace {

// What the names of the registers that hold this type begin with, and how they are declared.
struct Spelling {
  std::string_view prefix;
  Type type;
};

Spelling spelling_of(Type type) {
  if (type == Type::pred) return {"%P", Type::pred};
  switch (bytes_of(type)) {
    case 1: return {"%RB", Type::b8};
    case 2: return {"%RH", Type::b16};
    case 4: return {"%R", Type::b32};
    case 8: return {"%RD", Type::b64};
    default: return {"%RQ", Type::b128};
  }
}

RegisterClass class_of(Type type) { return type == Type::pred ? RegisterClass::predicate : RegisterClass::general; }

}  // namespace

Register physical_register(Type type, std::uint32_t number) {
  const Spelling spelling = spelling_of(type);
  return {.name = std::string(spelling.prefix) + std::to_string(number),
          .type = spelling.type,
          .physical = PhysicalRegister{class_of(type), number}};
}

std::optional<PhysicalRegister> parse_physical_name(std::string_view name, Type type) {
  const auto split = split_number(name);
  if (!split || split->has_leading_zero || split->prefix != spelling_of(type).prefix) return std::nullopt;
  return PhysicalRegister{class_of(type), split->number};
}

bool is_spill_code(const Module& module, const Function& function, const Instruction& instruction) {
  const Origin* origin = instruction.origin.get();
  if (origin != nullptr && (origin->kind == Origin::Kind::spill || origin->kind == Origin::Kind::reload)) return true;
  const auto names_spill_array = [&](const Term& term) {
    const auto* symbol = term.as<Symbol>();
    const Variable* variable = symbol ? module.variable(function, *symbol) : nullptr;
    return variable && is_spill_array(*variable);
  };
  return std::ranges::any_of(instruction.operands, [&](const Operand& operand) {
    return std::ranges::any_of(operand.terms, names_spill_array);
  });
}

bool has_allocated_code(const Module& module) {
  return std::ranges::any_of(module.functions, [](const auto& each) { return each.allocated_registers.has_value(); });
}

std::optional<std::uint32_t> allocated_registers(const Module& module, FunctionId kernel) {
  if (!module.functions[kernel].allocated_registers) return std::nullopt;
  return allocated_registers(module, CallGraph(module).reachable_from(kernel));
}

std::optional<std::uint32_t> allocated_registers(const Module& module, std::span<const FunctionId> functions) {
  std::uint32_t most = 0;
  for (const FunctionId id : functions) {
    const Function& function = module.functions[id];
    if (!function.body.empty() && !function.allocated_registers) return std::nullopt;
    most = std::max(most, function.allocated_registers.value_or(0));
  }
  return most;
}

}  // namespace ptxemu::isa
