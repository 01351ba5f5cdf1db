// The names of physical registers, and how spill code is told from the rest.
#include "isa/allocated_form.h"

#include <algorithm>

#include "isa/call_graph.h"
#include "isa/numbered_name.h"

namespace ptxemu::isa {
namespace {

// What the names of the registers that hold this type begin with, and how they are declared.
struct RegisterClass {
  std::string_view prefix;
  Type type;
};

RegisterClass class_of(Type type) {
  if (type == Type::pred) return {"%P", Type::pred};
  switch (bytes_of(type)) {
    case 1: return {"%RB", Type::b8};
    case 2: return {"%RH", Type::b16};
    case 4: return {"%R", Type::b32};
    case 8: return {"%RD", Type::b64};
    default: return {"%RQ", Type::b128};
  }
}

}  // namespace

Register physical_register(Type type, std::uint32_t number) {
  const RegisterClass register_class = class_of(type);
  return {.name = std::string(register_class.prefix) + std::to_string(number), .type = register_class.type};
}

std::optional<std::uint32_t> physical_number(const Register& reg) {
  const auto name = split_number(reg.name);
  if (!name || name->has_leading_zero || name->prefix != class_of(reg.type).prefix) return std::nullopt;
  return name->number;
}

bool is_spill_code(const Module& module, const Function& function, const Instruction& instruction) {
  const auto& origin = instruction.origin;
  if (origin && (origin->text.starts_with("spill ") || origin->text.starts_with("reload "))) return true;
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
