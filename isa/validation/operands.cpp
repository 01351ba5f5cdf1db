#include "isa/validation/operands.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "support/diagnostic.h"

namespace ptxemu::isa {
namespace {

using Kind = OperandRule::Kind;
using Shape = Operand::Shape;

bool is_packed(Type type) { return name_of(type).find('x') != std::string_view::npos; }

bool is_integer(Type type) {
  return (kind_of(type) == TypeKind::unsigned_integer || kind_of(type) == TypeKind::signed_integer) && !is_packed(type);
}

bool can_hold_address(Type type) { return is_integer(type) || kind_of(type) == TypeKind::bits; }

bool is_layered(const Mnemonic& mnemonic) {
  return mnemonic.has("a1d") || mnemonic.has("a2d") || mnemonic.has("acube") || mnemonic.has("a2dms");
}

bool has_count(const OperandRule& rule, std::size_t count) {
  return count == rule.count || (rule.takes_padding && count > rule.count && (count == 2 || count == 4));
}

bool has_shape(const OperandRule& rule, const Operand& operand) {
  switch (rule.kind) {
    case Kind::scalar:
      return operand.shape == Shape::scalar || (operand.shape == Shape::element && rule.takes_symbol) ||
             (operand.shape == Shape::vector && rule.takes_braces && operand.terms.size() == 1);
    case Kind::vector: return operand.shape == Shape::vector && operand.terms.size() == rule.count;
    case Kind::address:
      return operand.shape == Shape::element || (operand.shape == Shape::address && operand.terms.size() <= 1);
    case Kind::image: return operand.shape == Shape::address && has_count(rule, operand.coordinates);
    case Kind::label:
    case Kind::label_table: return operand.shape == Shape::scalar;
  }
  return false;
}

std::string shape_wanted(const OperandRule& rule) {
  switch (rule.kind) {
    case Kind::scalar: return "a single value";
    case Kind::vector: return fmt::format("a vector of {} in braces", rule.count);
    case Kind::address: return "an address in brackets";
    case Kind::image:
      return fmt::format("a {} in brackets{}", rule.name,
                         rule.count == 0 ? "" : fmt::format(", with a vector of {} coordinates", rule.count));
    case Kind::label: return "a label";
    case Kind::label_table: return "the name of a .branchtargets list";
  }
  return {};
}

bool is_selector(Selector kind, std::string_view text) {
  const auto picks = [&](char unit, std::size_t fewest, std::size_t most, char highest) {
    const std::string_view digits = text.substr(1);
    return text.front() == unit && digits.size() >= fewest && digits.size() <= most &&
           std::ranges::all_of(digits, [&](char digit) { return digit >= '0' && digit <= highest; });
  };
  const auto descends = [&] { return std::ranges::adjacent_find(text, std::less_equal()) == text.end(); };
  if (text.empty()) return true;
  switch (kind) {
    case Selector::none: return false;
    case Selector::part: return picks('b', 1, 1, '3') || picks('h', 1, 1, '1');
    case Selector::halves: return picks('h', 2, 2, '3');
    case Selector::bytes: return picks('b', 4, 4, '7');
    case Selector::half_mask: return picks('h', 1, 2, '1') && descends();
    case Selector::byte_mask: return picks('b', 1, 4, '3') && descends();
  }
  return false;
}

std::string_view selector_hint(Selector kind) {
  switch (kind) {
    case Selector::none: return "only some operands of the video instructions take one";
    case Selector::part: return "it takes .b0, .b1, .b2, .b3, .h0 or .h1";
    case Selector::halves: return "it takes .h and two digits from 0 to 3, such as .h10";
    case Selector::bytes: return "it takes .b and four digits from 0 to 7, such as .b3210";
    case Selector::half_mask: return "it takes .h0, .h1 or .h10";
    case Selector::byte_mask: return "it takes .b and falling digits from 3 to 0, such as .b310";
  }
  return {};
}

std::string describe(const std::vector<NumberRange>& values) {
  std::string text;
  for (const NumberRange& range : values) {
    if (!text.empty()) text += &range == &values.back() ? " or " : ", ";
    if (range.step != 1) text += fmt::format("a multiple of {} ", range.step);
    text +=
        range.first == range.last ? std::to_string(range.first) : fmt::format("from {} to {}", range.first, range.last);
  }
  return text;
}

// These registers were narrower in early PTX, and old code still reads them at that width.
bool may_be_read_narrower(Special special) {
  using enum Special;
  return special == tid || special == ntid || special == ctaid || special == nctaid || special == gridid;
}

// Checks one operand against one rule.
class OperandCheck {
 public:
  OperandCheck(const Subject& subject, const OperandRule& rule, std::size_t index)
      : subject_(subject), rule_(rule), operand_(subject.instruction.operands[index]), number_(index + 1) {}

  MaybeProblem run() const {
    if (!has_shape(rule_, operand_)) return must_be(operand_.span, shape_wanted(rule_));
    switch (rule_.kind) {
      case Kind::scalar: return operand_.shape == Shape::element ? element() : value(operand_.terms.front());
      case Kind::vector: return vector(0);
      case Kind::address: return address();
      case Kind::image: return image();
      case Kind::label: return symbol_of_kind(Symbol::Kind::label);
      case Kind::label_table: return symbol_of_kind(Symbol::Kind::branch_table);
    }
    return std::nullopt;
  }

 private:
  Problem must_be(support::Span where, std::string_view wanted, std::string hint = {}) const {
    return {where, fmt::format("operand {} of {} must be {}", number_, subject_.mnemonic(), wanted), std::move(hint)};
  }

  Problem cannot_be(const Term& term, std::string hint = {}) const {
    return {term.span,
            fmt::format("operand {} of {} cannot be {}", number_, subject_.mnemonic(), describe(subject_, term)),
            std::move(hint)};
  }

  Problem wrong_type(const Term& term, Type held) const {
    const bool is_convertible = held != Type::pred && rule_.type != Type::pred;
    return {term.span,
            fmt::format("{} is .{}, but operand {} of {} is .{}", describe(subject_, term), name_of(held), number_,
                        subject_.mnemonic(), name_of(rule_.type)),
            is_convertible ? fmt::format("use a .b{} register; cvt converts a value", bits_of(rule_.type))
                           : "setp makes a predicate from a value, and selp a value from a predicate"};
  }

  MaybeProblem value(const Term& term) const {
    if (term.as<Sink>() != nullptr) return rule_.takes_sink ? MaybeProblem() : cannot_be(term);
    if (rule_.role != Role::read && term.as<RegisterRef>() == nullptr) return cannot_be(term, "it is written");
    if (const auto* reference = term.as<RegisterRef>()) return register_value(term, *reference);
    if (const auto* immediate = term.as<Immediate>()) return constant(term, *immediate);
    if (const auto* special = term.as<SpecialRegister>()) return special_register(term, special->which);
    return address_taken(term);
  }

  MaybeProblem register_value(const Term& term, const RegisterRef& reference) const {
    if (!rule_.takes_register) return must_be(term.span, rule_.takes_sink ? "the sink _" : "a constant");
    const Type held = subject_.register_of(reference).type;
    // ptxas takes a vector of integer registers for untyped bits.
    const bool is_untyped = rule_.kind != Kind::scalar && is_integer(held) && bits_of(held) == bits_of(rule_.type);
    if (!is_untyped && !is_compatible(held, rule_.type, rule_.takes_wider)) return wrong_type(term, held);
    if (reference.negated && !(rule_.role == Role::read && (held == Type::pred || rule_.takes_minus))) {
      return Problem{term.span, fmt::format("operand {} of {} cannot be negated", number_, subject_.mnemonic())};
    }
    if (operand_.offset != 0 && rule_.kind == Kind::scalar) {
      return must_be(operand_.span, "a register without an offset", "only a source of an integer type may have one");
    }
    if (is_selector(rule_.selector, reference.selector)) return std::nullopt;
    return Problem{
        term.span,
        fmt::format("operand {} of {} cannot take the selector .{}", number_, subject_.mnemonic(), reference.selector),
        std::string(selector_hint(rule_.selector))};
  }

  MaybeProblem constant(const Term& term, const Immediate& immediate) const {
    if (!rule_.takes_constant) return must_be(term.span, "a register");
    if (!is_compatible(immediate, rule_.type)) {
      if (rule_.type == Type::f32 || rule_.type == Type::f64)
        return cannot_be(term, "write it with a point, as in 1.0");
      return cannot_be(term, can_hold_address(rule_.type) ? fmt::format("its type is .{}", name_of(rule_.type))
                                                          : "mov its bits to a register first");
    }
    const auto allows = [&](const NumberRange& range) {
      return range.contains(static_cast<std::int64_t>(immediate.bits));
    };
    if (rule_.values.empty() || std::ranges::any_of(rule_.values, allows)) return std::nullopt;
    return must_be(term.span, describe(rule_.values));
  }

  MaybeProblem special_register(const Term& term, Special special) const {
    if (!rule_.takes_special) return cannot_be(term, "mov it to a register first");
    const Type held = type_of(special);
    return is_compatible(held, rule_.type, rule_.takes_wider || may_be_read_narrower(special)) ? MaybeProblem()
                                                                                               : wrong_type(term, held);
  }

  MaybeProblem address_taken(const Term& term) const {
    const Variable* variable = subject_.variable_of(term);
    if (variable == nullptr && term.as<Symbol>()->kind != Symbol::Kind::function) return cannot_be(term);
    if (!rule_.takes_symbol) return cannot_be(term, "mov takes an address, and ld loads a value");
    if (!can_hold_address(rule_.type)) return cannot_be(term, "an address is an integer");
    if (rule_.space == Space::generic) return std::nullopt;
    return variable != nullptr ? in_space(term, *variable) : cannot_be(term);
  }

  MaybeProblem in_space(const Term& term, const Variable& variable) const {
    const bool has_generic_address =
        variable.space == Space::global || variable.space == Space::shared || variable.space == Space::local;
    if (variable.space == rule_.space || (rule_.space == Space::generic && has_generic_address)) return std::nullopt;
    return Problem{term.span,
                   fmt::format("variable {} is in .{}, but operand {} of {} is a {} address", variable.name,
                               name_of(variable.space), number_, subject_.mnemonic(), name_of(rule_.space)),
                   fmt::format("name .{} in the instruction", name_of(variable.space))};
  }

  // Checks the terms from `first` on.
  MaybeProblem vector(std::size_t first) const {
    const Term* typed = nullptr;
    for (const Term& term : std::span(operand_.terms.data(), operand_.terms.size()).subspan(first)) {
      if (MaybeProblem problem = value(term)) return problem;
      if (term.as<RegisterRef>() == nullptr) continue;
      if (typed != nullptr && !is_compatible(register_type(term), register_type(*typed))) {
        return Problem{term.span, fmt::format("{} is .{}, but {} in the same vector is .{}", describe(subject_, term),
                                              name_of(register_type(term)), describe(subject_, *typed),
                                              name_of(register_type(*typed)))};
      }
      typed = &term;
    }
    if (typed == nullptr && rule_.role != Role::read) return must_be(operand_.span, "a vector with a register in it");
    return std::nullopt;
  }

  Type register_type(const Term& term) const { return subject_.register_of(*term.as<RegisterRef>()).type; }

  // Checks a register or a constant used as a base or an index.
  MaybeProblem integer(const Term& term) const {
    if (const auto* immediate = term.as<Immediate>()) return immediate->is_integer() ? MaybeProblem() : cannot_be(term);
    const auto* reference = term.as<RegisterRef>();
    if (reference == nullptr || reference->negated || !reference->selector.empty()) return cannot_be(term);
    const Type held = register_type(term);
    if (can_hold_address(held) && bits_of(held) <= 64) return std::nullopt;
    return Problem{term.span,
                   fmt::format("{} is .{}, so it cannot hold an address", describe(subject_, term), name_of(held)),
                   "use a .b32 or .b64 register"};
  }

  MaybeProblem element() const {
    if (subject_.variable_of(operand_.terms.front()) == nullptr) return cannot_be(operand_.terms.front());
    if (MaybeProblem problem = address_taken(operand_.terms.front())) return problem;
    return index();
  }

  MaybeProblem index() const { return operand_.terms.size() > 1 ? integer(operand_.terms.back()) : MaybeProblem(); }

  MaybeProblem address() const {
    if (operand_.terms.empty()) return std::nullopt;
    const Term& base = operand_.terms.front();
    const Variable* variable = subject_.variable_of(base);
    const bool is_wide = base.as<RegisterRef>() != nullptr && bits_of(register_type(base)) > 32;
    if (rule_.in_tensor_memory && (is_wide || variable != nullptr)) {
      return cannot_be(base, "an address of tensor memory is a 32-bit number");
    }
    if (variable == nullptr) return integer(base);
    if (MaybeProblem problem = in_space(base, *variable)) return problem;
    if (subject_.instruction.opcode == Opcode::st && is_own_parameter(*base.as<Symbol>())) {
      return Problem{base.span, fmt::format("parameter {} is read-only", variable->name),
                     "copy it to a .local variable"};
    }
    return index();
  }

  bool is_own_parameter(Symbol symbol) const {
    return symbol.kind == Symbol::Kind::function_variable &&
           std::ranges::any_of(subject_.function.parameters, [&](const Parameter& parameter) {
             return parameter.space == Space::param && parameter.index == symbol.index;
           });
  }

  // A texture may be followed by a sampler.
  MaybeProblem image() const {
    const std::size_t handles = operand_.terms.size() - operand_.coordinates;
    if (handles != 1 && (handles != 2 || rule_.name != "texture")) return must_be(operand_.span, shape_wanted(rule_));
    if (operand_.offset != 0) return must_be(operand_.span, fmt::format("a {} without an offset", rule_.name));
    for (const Term& handle : std::span(operand_.terms.data(), handles)) {
      const Variable* variable = subject_.variable_of(handle);
      if (variable == nullptr) {
        if (MaybeProblem problem = integer(handle)) return problem;
      } else if (!rule_.takes_symbol && kind_of(variable->type) != TypeKind::opaque && variable->space != Space::tex) {
        return cannot_be(handle, fmt::format("it must name a {}", rule_.name));
      }
    }
    // A layer is an integer, even among float coordinates.
    const auto* index = is_layered(subject_.instruction.mnemonic) ? operand_.terms[handles].as<Immediate>() : nullptr;
    if (index == nullptr) return vector(handles);
    return index->is_integer() ? vector(handles + 1) : cannot_be(operand_.terms[handles], "a layer is an integer");
  }

  MaybeProblem symbol_of_kind(Symbol::Kind kind) const {
    const auto* symbol = operand_.terms.front().as<Symbol>();
    if (symbol != nullptr && symbol->kind == kind && operand_.offset == 0) return std::nullopt;
    return must_be(operand_.span, shape_wanted(rule_));
  }

  const Subject& subject_;
  const OperandRule& rule_;
  const Operand& operand_;
  std::size_t number_;
};

MaybeProblem check_predicate_result(const Subject& subject, const Signature& signature) {
  const Presence presence = signature.operands.empty() ? Presence::never : signature.operands.front().predicate_result;
  const std::optional<Term>& result = subject.instruction.predicate_result;
  if (!result) {
    if (presence != Presence::always) return std::nullopt;
    return Problem{subject.instruction.operands.front().span,
                   fmt::format("{} needs a predicate result after its first operand", subject.mnemonic()),
                   "write the two as d|p"};
  }
  if (presence == Presence::never) return Problem{result->span, subject.mnemonic() + " has no predicate result"};
  if (result->as<Sink>() != nullptr) return std::nullopt;
  const auto* reference = result->as<RegisterRef>();
  if (reference != nullptr && !reference->negated) return check_predicate(subject, reference->id, result->span);
  return Problem{result->span, "what follows | must be a predicate register"};
}

}  // namespace

bool is_compatible(Type held, Type wanted, bool may_be_wider) {
  if (held == wanted) return true;
  if (held == Type::pred || wanted == Type::pred) return false;
  if (bits_of(held) < bits_of(wanted) || (bits_of(held) > bits_of(wanted) && !may_be_wider)) return false;
  if (kind_of(held) == TypeKind::bits || kind_of(wanted) == TypeKind::bits) return true;
  // ptxas takes a .f16x2 register for an integer too.
  return (is_integer(held) || held == Type::f16x2) && is_integer(wanted);
}

bool is_compatible(const Immediate& constant, Type wanted) {
  if (constant.is_integer()) return can_hold_address(wanted) || wanted == Type::pred;
  const Type bits = constant.kind == Immediate::Kind::f32 ? Type::b32 : Type::b64;
  return wanted == Type::f32 || wanted == Type::f64 || wanted == bits;
}

std::string describe(const Subject& subject, const Term& term) {
  if (const auto* reference = term.as<RegisterRef>()) return "register " + subject.register_of(*reference).name;
  if (const auto* special = term.as<SpecialRegister>()) return "special register " + name_of(*special);
  if (const auto* constant = term.as<Immediate>()) {
    return constant->is_integer() ? "an integer constant" : "a floating-point constant";
  }
  if (const Variable* variable = subject.variable_of(term)) return "variable " + variable->name;
  const auto* symbol = term.as<Symbol>();
  if (symbol == nullptr) return "the sink _";
  return symbol->kind == Symbol::Kind::function ? "function " + subject.module.functions[symbol->index].name
                                                : "a label";
}

std::string describe(const Signature& signature) {
  std::string text;
  for (const OperandRule& rule : signature.operands) {
    if (!text.empty()) text += ", ";
    if (rule.kind == Kind::vector) {
      text += fmt::format("{{{} x {}}}", rule.count, rule.name);
    } else {
      text += rule.kind == Kind::address || rule.kind == Kind::image ? "[" + rule.name + "]" : rule.name;
    }
  }
  return text;
}

bool has_shapes_of(const Signature& signature, const Instruction& instruction) {
  return std::ranges::equal(signature.operands, instruction.operands, has_shape);
}

MaybeProblem check_operands(const Subject& subject, const Signature& signature) {
  for (std::size_t i = 0; i < signature.operands.size(); ++i) {
    if (MaybeProblem problem = OperandCheck(subject, signature.operands[i], i).run()) return problem;
  }
  return check_predicate_result(subject, signature);
}

MaybeProblem check_predicate(const Subject& subject, RegisterId id, support::Span where) {
  const Register& held = subject.function.registers[id];
  if (held.type == Type::pred) return std::nullopt;
  return Problem{where, fmt::format("register {} is .{}, not a predicate", held.name, name_of(held.type)),
                 "declare it with .reg .pred, and set it with setp"};
}

}  // namespace ptxemu::isa
