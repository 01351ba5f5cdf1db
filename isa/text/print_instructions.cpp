// Prints instructions and their operands.
#include <fmt/core.h>

#include "isa/machine_code.h"
#include "isa/text/printer.h"
#include "isa/text/printing.h"

namespace ptxemu::isa {
namespace {

struct OperandPrinter {
  const Module& module;
  const Function& function;

  std::string operator()(const RegisterRef& reference) const {
    const Register& reg = function.registers[reference.id];
    const char* sign = !reference.negated ? "" : reg.type == Type::pred ? "!" : "-";
    return sign + reg.name + (reference.selector.empty() ? "" : ".") + reference.selector;
  }
  std::string operator()(Immediate constant) const { return text::print_constant(constant); }
  std::string operator()(SpecialRegister special) const { return name_of(special); }
  std::string operator()(Symbol symbol) const { return module.name_of(function, symbol); }
  std::string operator()(Sink /*sink*/) const { return "_"; }

  std::string term(const Term& term) const { return std::visit(*this, term.value); }
  std::string list(std::span<const Term> terms) const {
    return text::join(terms, [this](const Term& each) { return term(each); });
  }

  std::string address(const Operand& operand, std::span<const Term> terms) const {
    std::string text = '[' + term(terms.front()) + text::print_offset(operand.offset);
    const std::span<const Term> samplers = terms.first(terms.size() - operand.coordinates).subspan(1);
    if (!samplers.empty()) text += ", " + list(samplers);
    if (operand.coordinates > 0) text += ", {" + list(terms.last(operand.coordinates)) + '}';
    return text + (operand.unified ? "].unified" : "]");
  }

  std::string operand(const Operand& operand) const {
    const std::span<const Term> terms(operand.terms.data(), operand.terms.size());
    switch (operand.shape) {
      case Operand::Shape::vector: return '{' + list(terms) + '}';
      case Operand::Shape::list: return '(' + list(terms) + ')';
      case Operand::Shape::address: return address(operand, terms);
      case Operand::Shape::element:
        return term(terms[0]) + '[' + term(terms[1]) + text::print_offset(operand.offset) + ']';
      case Operand::Shape::scalar: break;
    }
    return term(terms.front()) + text::print_offset(operand.offset);
  }
};

}  // namespace

std::string text::print_constant(Immediate constant) {
  constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
  if (constant.kind == Immediate::Kind::f32) return fmt::format("0f{:08X}", constant.bits);
  if (constant.kind == Immediate::Kind::f64) return fmt::format("0d{:016X}", constant.bits);
  // The least integer has no signed literal.
  if (constant.kind == Immediate::Kind::unsigned_integer || constant.bits == sign_bit)
    return fmt::format("0x{:X}U", constant.bits);
  return std::to_string(static_cast<std::int64_t>(constant.bits));
}

std::string text::print_term(const Module& module, const Function& function, const Term& term) {
  return OperandPrinter{module, function}.term(term);
}

std::string text::print_offset(std::int64_t offset) { return offset == 0 ? "" : fmt::format("+{}", offset); }

std::string print(const Module& module, const Function& function, const Instruction& instruction) {
  if (instruction.machine) return instruction.machine->text;
  const OperandPrinter printer{module, function};
  std::string text;
  if (const auto& guard = instruction.guard) {
    text = fmt::format("@{}{} ", guard->negated ? "!" : "", function.registers[guard->predicate].name);
  }
  text += instruction.mnemonic.text();
  for (const Operand& operand : instruction.operands) {
    const bool is_first = &operand == &instruction.operands.front();
    text += is_first ? " " : ", ";
    text += printer.operand(operand);
    if (is_first && instruction.predicate_result) text += '|' + printer.term(*instruction.predicate_result);
  }
  return text;
}

}  // namespace ptxemu::isa
