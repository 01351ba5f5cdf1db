// The checker's queries about single instructions.
#include "allocator/checker/instructions.h"

#include <algorithm>
#include <map>
#include <string>

namespace ptxemu::allocator::checker {
namespace {

bool alike(const isa::RegisterRef& a, const isa::RegisterRef& b) {
  return a.negated == b.negated && a.selector == b.selector;
}
bool alike(const isa::Immediate& a, const isa::Immediate& b) { return a.kind == b.kind && a.bits == b.bits; }
bool alike(isa::SpecialRegister a, isa::SpecialRegister b) { return a == b; }
bool alike(isa::Sink /*a*/, isa::Sink /*b*/) { return true; }
bool alike(isa::Symbol a, isa::Symbol b) {
  const bool is_target = a.kind == isa::Symbol::Kind::label || a.kind == isa::Symbol::Kind::branch_table;
  return a.kind == b.kind && (is_target || a.index == b.index);
}

bool terms_alike(const isa::Term& a, const isa::Term& b) {
  return std::visit([&]<class T>(const T& value) { return b.as<T>() != nullptr && alike(value, *b.as<T>()); }, a.value);
}

bool operands_alike(const isa::Operand& a, const isa::Operand& b) {
  return a.shape == b.shape && a.offset == b.offset && a.coordinates == b.coordinates && a.role == b.role &&
         a.unified == b.unified && std::ranges::equal(a.terms, b.terms, terms_alike);
}

std::optional<std::uint32_t> function_variable(const isa::Term& term) {
  const auto* symbol = term.as<isa::Symbol>();
  if (symbol == nullptr || symbol->kind != isa::Symbol::Kind::function_variable) return std::nullopt;
  return symbol->index;
}

// Coefficients by monomial, whose sorted letters are its factors: xyz for %tid, XYZ for %ntid, and A for an array.
using Polynomial = std::map<std::string, std::uint32_t>;

Polynomial multiply_add(const Polynomial& a, const Polynomial& b, Polynomial sum) {
  for (const auto& [factors_a, coefficient_a] : a) {
    for (const auto& [factors_b, coefficient_b] : b) {
      std::string factors = factors_a + factors_b;
      std::ranges::sort(factors);
      sum[factors] += coefficient_a * coefficient_b;
    }
  }
  return sum;
}

class AddressEvaluator {
 public:
  explicit AddressEvaluator(const isa::Function& function) : function_(function) {}

  std::optional<isa::Symbol> run(std::span<const isa::Instruction> instructions) {
    Polynomial result;
    for (const isa::Instruction& instruction : instructions) {
      using enum isa::Type;
      const bool moves =
          is_exactly(instruction, isa::Opcode::mov, {u32}) || is_exactly(instruction, isa::Opcode::cvt, {u32, u16});
      if (instruction.guard || (!moves && !is_exactly(instruction, isa::Opcode::mad, {u32}, "lo"))) return std::nullopt;
      const std::vector<isa::Operand>& operands = instruction.operands;
      const std::optional<isa::RegisterId> written = plain_register(operands[0]);
      if (!written || function_.registers[*written].type != b32) return std::nullopt;
      result = value_of(operands[1]);
      if (!moves) result = multiply_add(result, value_of(operands[2]), value_of(operands[3]));
      registers_[*written] = result;
    }
    return result == Polynomial{{"A", 1}, {"x", 4}, {"Xy", 4}, {"XYz", 4}} ? array_ : std::nullopt;
  }

 private:
  Polynomial value_of(const isa::Operand& operand) {
    const isa::Term& term = operand.terms.front();
    const auto* special = term.as<isa::SpecialRegister>();
    const auto factor = [](char letter) { return Polynomial{{std::string(1, letter), 1}}; };
    if (operand.offset != 0) return factor('?');
    if (const auto reg = plain_register(operand); reg && registers_.contains(*reg)) return registers_[*reg];
    if (const auto* number = term.as<isa::Immediate>()) return {{"", static_cast<std::uint32_t>(number->bits)}};
    if (special != nullptr && special->which == isa::Special::tid) return factor("xyz?"[special->index]);
    if (special != nullptr && special->which == isa::Special::ntid) return factor("XYZ?"[special->index]);
    if (array_ || term.as<isa::Symbol>() == nullptr) return factor('?');
    array_ = *term.as<isa::Symbol>();
    return factor('A');
  }

  const isa::Function& function_;
  std::map<isa::RegisterId, Polynomial> registers_;
  std::optional<isa::Symbol> array_;
};

}  // namespace

bool same_but_for_registers(const isa::Instruction& a, const isa::Instruction& b) {
  if (a.guard.has_value() != b.guard.has_value() || (a.guard && a.guard->negated != b.guard->negated)) return false;
  if (a.predicate_result.has_value() != b.predicate_result.has_value()) return false;
  if (a.predicate_result && !terms_alike(*a.predicate_result, *b.predicate_result)) return false;
  return a.mnemonic == b.mnemonic && std::ranges::equal(a.operands, b.operands, operands_alike);
}

bool is_exactly(const isa::Instruction& instruction, isa::Opcode opcode, std::initializer_list<isa::Type> types,
                std::string_view qualifier) {
  isa::Mnemonic::Words expected;
  if (!qualifier.empty()) expected.push_back(qualifier);
  for (const isa::Type type : types) expected.push_back(isa::name_of(type));
  return instruction.opcode == opcode && instruction.mnemonic.modifiers() == expected;
}

std::optional<isa::RegisterId> plain_register(const isa::Term& term) {
  const auto* reg = term.as<isa::RegisterRef>();
  return reg != nullptr && alike(*reg, {}) ? std::optional(reg->id) : std::nullopt;
}

std::optional<isa::RegisterId> plain_register(const isa::Operand& operand) {
  if (operand.shape != isa::Operand::Shape::scalar || operand.offset != 0) return std::nullopt;
  return plain_register(operand.terms.front());
}

std::optional<isa::FunctionId> callee_of(const isa::Module& module, const isa::Instruction& call) {
  const isa::Term* term = isa::call_operands(call).callee;
  const auto* symbol = term != nullptr ? term->as<isa::Symbol>() : nullptr;
  if (symbol == nullptr || symbol->kind != isa::Symbol::Kind::function) return std::nullopt;
  return module.resolve_alias(symbol->index);
}

// A kernel cannot write its parameters. A .func can, by name or through their address.
Repeatable::Repeatable(const isa::Function& function) : is_fixed_parameter_(function.variables.size()) {
  for (const isa::Parameter& parameter : function.parameters) {
    if (parameter.space == isa::Space::param) is_fixed_parameter_[parameter.index] = true;
  }
  if (function.is_kernel) return;
  for (const isa::Instruction& instruction : function.body) {
    if (instruction.opcode == isa::Opcode::ld) continue;
    for (const isa::Operand& operand : instruction.operands) {
      for (const isa::Term& term : operand.terms) {
        if (const auto variable = function_variable(term)) is_fixed_parameter_[*variable] = false;
      }
    }
  }
}

bool Repeatable::contains(const isa::Instruction& instruction) const {
  if (instruction.form == nullptr) return false;
  const isa::Effects effects = instruction.effects;
  if (effects.is_pure()) return true;
  if (instruction.opcode != isa::Opcode::ld || effects.ordered) return false;
  if (instruction.memory.space == isa::Space::constant) return true;
  const auto variable = function_variable(instruction.operands[1].terms.front());
  return variable && is_fixed_parameter_[*variable];
}

std::optional<isa::Symbol> array_indexed_by_thread(const isa::Function& function,
                                                   std::span<const isa::Instruction> instructions) {
  return AddressEvaluator(function).run(instructions);
}

}  // namespace ptxemu::allocator::checker
