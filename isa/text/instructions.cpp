// Parses one instruction. Which operands an opcode takes is the validator's business.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "isa/text/constants.h"
#include "isa/text/grammar.h"
#include "support/diagnostic.h"

namespace ptxemu::isa::text {
namespace {

using Shape = Operand::Shape;

bool is_video_selector(std::string_view word) {
  return word.size() > 1 && (word[0] == 'b' || word[0] == 'h') &&
         word.find_first_not_of("01234567", 1) == std::string_view::npos;
}

class InstructionParser {
 public:
  explicit InstructionParser(const Reader& reader) : reader_(reader), tokens_(reader.tokens), scopes_(reader.scopes) {}

  Instruction parse() {
    if (tokens_.accept("@")) parse_guard();
    parse_mnemonic();
    if (!tokens_.at(";")) {
      instruction_.operands.reserve(3);
      instruction_.operands.push_back(parse_operand());
      if (tokens_.accept("|")) instruction_.predicate_result = parse_single_term();
      while (tokens_.accept(",")) instruction_.operands.push_back(parse_operand());
    }
    if (!tokens_.at(";") && tokens_.peek().span.line == tokens_.previous().span.line)
      tokens_.fail_expecting("',' or ';'");
    tokens_.expect(";");
    return std::move(instruction_);
  }

 private:
  using Terms = decltype(Operand::terms);

  void parse_guard() {
    const bool negated = tokens_.accept("!");
    const Token name = tokens_.expect(TokenKind::name, "a predicate register");
    const auto meaning = scopes_.find(name.text);
    if (!meaning && !special_register_named(name.text)) scopes_.reject_undeclared(name);
    const auto* reg = meaning ? std::get_if<RegisterName>(&*meaning) : nullptr;
    if (!reg || scopes_.declaration_of(*reg).type != Type::pred) {
      tokens_.reject(name.span, fmt::format("{} cannot guard an instruction", name.text),
                     "a guard is a register declared .pred");
    }
    instruction_.guard = Guard{scopes_.mention(*reg, 0), negated};
  }

  void parse_mnemonic() {
    const Token opcode = tokens_.expect(TokenKind::name, "an instruction");
    std::string text(opcode.text);
    while (tokens_.at(TokenKind::dotted_word)) {
      text += tokens_.take().text;
      if (text.ends_with(".const") && tokens_.at("[") && tokens_.touches_previous() &&
          tokens_.peek_second().kind == TokenKind::number) {
        tokens_.take();
        text += fmt::format("[{}]", parse_count(tokens_, "a constant bank"));
        tokens_.expect("]");
      }
    }
    instruction_.mnemonic = Mnemonic(std::move(text));
    instruction_.span = tokens_.span_from(opcode.span);
  }

  Operand parse_operand() {
    const support::Span start = tokens_.peek().span;
    Operand operand;
    if (tokens_.accept("[")) {
      parse_address(operand);
    } else if (tokens_.at("(") && instruction_.mnemonic.opcode() == "call") {
      parse_call_list(operand);
    } else if (tokens_.at(TokenKind::name) && tokens_.peek_second().text == "[" &&
               tokens_.peek_second().span.line == start.line) {
      parse_element(operand);
    } else if (parse_value(operand.terms)) {
      operand.shape = Shape::vector;
    } else {
      operand.offset = offset();
    }
    operand.span = tokens_.span_from(start);
    return operand;
  }

  std::int64_t offset() {
    if (tokens_.at("-")) reader_.object(tokens_.peek().span, "a subtracted offset", "write +- in place of -");
    return parse_offset(tokens_);
  }

  void parse_address(Operand& operand) {
    operand.shape = Shape::address;
    operand.terms.push_back(parse_single_term());
    operand.offset = offset();
    while (tokens_.accept(",")) {
      const support::Span start = tokens_.peek().span;
      const std::size_t handles = operand.terms.size();
      if (!parse_value(operand.terms) && tokens_.at(",")) continue;
      const std::size_t coordinates = operand.terms.size() - handles;
      if (coordinates > UINT8_MAX) tokens_.reject(start, "this address has too many coordinates");
      operand.coordinates = static_cast<std::uint8_t>(coordinates);
      break;
    }
    tokens_.expect("]");
    operand.unified = tokens_.accept(".unified");
  }

  void parse_call_list(Operand& operand) {
    operand.shape = Shape::list;
    tokens_.take();
    if (tokens_.accept(")")) return;
    do {
      parse_value(operand.terms);
    } while (tokens_.accept(","));
    if (!tokens_.accept(")")) tokens_.fail_expecting("',' or ')'");
  }

  void parse_element(Operand& operand) {
    const Token name = tokens_.take();
    const auto meaning = scopes_.find(name.text);
    if (!meaning) scopes_.reject_undeclared(name);
    const auto* symbol = std::get_if<Symbol>(&*meaning);
    const Variable* array = symbol ? scopes_.variable(*symbol) : nullptr;
    if (!array) tokens_.reject(name.span, fmt::format("{} is not an array", name.text), "is a comma missing after it?");
    operand.terms.emplace_back().value = *symbol;
    operand.terms.back().span = name.span;
    tokens_.expect("[");
    if (is_declared_name(tokens_.peek())) {
      operand.shape = Shape::element;
      operand.terms.push_back(parse_single_term());
      operand.offset = offset();
    } else {
      operand.shape = takes_address_as_value(instruction_.mnemonic.opcode()) ? Shape::scalar : Shape::address;
      operand.offset = static_cast<std::int64_t>(parse_integer(tokens_, "an index") * bytes_of(array->type));
    }
    tokens_.expect("]");
  }

  // Appends a scalar or the elements of a vector, and returns whether it was a vector.
  bool parse_value(Terms& terms) {
    if (!tokens_.accept("{")) return parse_term(terms) > 1;
    do {
      terms.push_back(parse_single_term());
    } while (tokens_.accept(","));
    if (!tokens_.accept("}")) tokens_.fail_expecting("',' or '}'");
    return true;
  }

  Term parse_single_term() {
    Terms terms;
    const Token first = tokens_.peek();
    if (parse_term(terms) > 1) {
      tokens_.reject(first.span, fmt::format("{} is a vector, but a scalar is needed here", first.text),
                     fmt::format("pick a component, such as {}.x", first.text));
    }
    return std::move(terms.front());
  }

  // Appends one term, or one for each component of a whole vector register. Returns how many.
  std::size_t parse_term(Terms& terms) {
    const std::size_t before = terms.size();
    const Token first = tokens_.peek();
    if (is_declared_name(first)) {
      parse_name(terms);
    } else if (tokens_.accept("_")) {
      terms.emplace_back().value = Sink{};
    } else if ((tokens_.at("!") || tokens_.at("-")) && is_declared_name(tokens_.peek_second())) {
      terms.push_back(parse_negated());
    } else if (first.kind == TokenKind::name || first.kind == TokenKind::number ||
               first.text.find_first_of("+-!~(") == 0) {
      terms.emplace_back().value = parse_constant(tokens_);
    } else {
      tokens_.fail_expecting("an operand");
    }
    for (std::size_t index = before; index < terms.size(); ++index) terms[index].span = tokens_.span_from(first.span);
    return terms.size() - before;
  }

  Term parse_negated() {
    const Token sign = tokens_.take();
    const Token name = tokens_.peek();
    Term term = parse_single_term();
    auto* reference = term.as<RegisterRef>();
    if (term.as<Symbol>() && !scopes_.find(name.text)) scopes_.reject_undeclared(name);
    if (!reference || (scopes_.function()->registers[reference->id].type == Type::pred) != (sign.text == "!")) {
      tokens_.reject(tokens_.span_from(sign.span), fmt::format("'{}' cannot negate {}", sign.text, name.text),
                     "'!' is for predicate registers, and '-' for the registers of vmad");
    }
    reference->negated = true;
    return term;
  }

  void parse_name(Terms& terms) {
    const Token name = tokens_.take();
    const auto meaning = scopes_.find(name.text);
    if (!meaning) {
      if (!parse_special_register(name, terms)) terms.emplace_back().value = scopes_.defer(name);
    } else if (const auto* reg = std::get_if<RegisterName>(&*meaning)) {
      parse_register(*reg, terms);
    } else {
      const Symbol symbol = std::get<Symbol>(*meaning);
      terms.emplace_back().value =
          symbol.kind == Symbol::Kind::function_variable ? symbol : scopes_.defer(name, symbol);
    }
    if (!suffix().empty()) {
      if (!meaning && terms.back().as<Symbol>()) scopes_.reject_undeclared(name);
      tokens_.reject(tokens_.peek().span, fmt::format("{} has no component {}", name.text, tokens_.peek().text));
    }
  }

  void parse_register(RegisterName reg, Terms& terms) {
    const auto [first, past] = parse_components(scopes_.declaration_of(reg).vector_size);
    for (std::uint32_t component = first; component < past; ++component) {
      terms.emplace_back().value = RegisterRef{.id = scopes_.mention(reg, component)};
    }
    if (past - first == 1 && is_video_selector(suffix()))
      terms.back().as<RegisterRef>()->selector = tokens_.take().word();
  }

  bool parse_special_register(const Token& name, Terms& terms) {
    if (!name.text.starts_with('%')) return false;
    if (const auto scalar = special_register_named(name.text)) {
      terms.emplace_back().value = *scalar;
      return true;
    }
    const auto vector = special_register_named(fmt::format("{}.x", name.text));
    if (!vector) return false;
    const auto [first, past] = parse_components(4);
    for (std::uint32_t axis = first; axis < past; ++axis)
      terms.emplace_back().value = SpecialRegister{vector->which, static_cast<std::uint8_t>(axis)};
    return true;
  }

  // The range of components that is meant: the one that a suffix picks, or else all.
  std::pair<std::uint32_t, std::uint32_t> parse_components(std::uint32_t vector_size) {
    const std::string_view word = suffix();
    const std::size_t found = word.size() == 1 ? std::string_view("xyzwrgba").find(word) : std::string_view::npos;
    const auto component = static_cast<std::uint32_t>(found % 4);
    if (vector_size == 1 || found == std::string_view::npos || component >= vector_size) return {0, vector_size};
    tokens_.take();
    return {component, component + 1};
  }

  // A dotted word on a later line is the next directive, after a forgotten semicolon.
  std::string_view suffix() const {
    return tokens_.peek().span.line == tokens_.previous().span.line ? tokens_.peek().word() : std::string_view{};
  }

  const Reader& reader_;
  Lexer& tokens_;
  Scopes& scopes_;
  Instruction instruction_;
};

}  // namespace

bool takes_address_as_value(std::string_view opcode) {
  constexpr auto opcodes = std::to_array<std::string_view>({"mov", "cvta", "mapa", "getctarank", "isspacep"});
  return std::ranges::find(opcodes, opcode) != opcodes.end();
}

Instruction parse_instruction(const Reader& reader) { return InstructionParser(reader).parse(); }

}  // namespace ptxemu::isa::text
