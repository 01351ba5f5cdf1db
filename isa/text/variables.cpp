// Parses the declarations of registers, variables and parameters.
#include <fmt/core.h>

#include <bit>

#include "isa/text/constants.h"
#include "isa/text/grammar.h"
#include "support/diagnostic.h"
#include "support/spelling.h"

namespace ptxemu::isa::text {
namespace {

constexpr std::uint32_t most_expanded_names = 4096;
constexpr std::uint64_t most_expanded_characters = 1 << 20;
constexpr std::size_t most_dimensions = 32;
constexpr std::uint64_t largest_global_variable = std::uint64_t{1} << 40;
// The other state spaces are small. These two keep any sum of their variables from wrapping around.
constexpr std::uint64_t largest_other_variable = std::uint64_t{1} << 32;
constexpr std::uint32_t largest_other_alignment = 1 << 16;

std::optional<Linkage> linkage_named(std::string_view word) {
  for (const Linkage linkage : {Linkage::visible, Linkage::external, Linkage::weak, Linkage::common}) {
    if (word == name_of(linkage)) return linkage;
  }
  return std::nullopt;
}

std::uint32_t parse_alignment(Lexer& tokens) {
  const std::uint32_t alignment = parse_count(tokens, "an alignment");
  if (!std::has_single_bit(alignment)) {
    tokens.reject(tokens.previous().span, fmt::format("the alignment {} is not a power of two", alignment));
  }
  return alignment;
}

Pointee parse_pointee(Lexer& tokens) {
  Pointee pointee;
  if (const auto space = space_named(tokens.peek().word())) {
    tokens.take();
    pointee.space = *space;
  }
  if (tokens.accept(".align")) pointee.alignment = parse_alignment(tokens);
  return pointee;
}

void parse_space(Lexer& tokens, Variable& variable) {
  const auto space = space_named(tokens.peek().word());
  if (!space) tokens.fail_expecting("a state space such as .reg, .param or .global");
  tokens.take();
  variable.space = *space;
  if (space == Space::constant && tokens.accept("[")) {
    variable.bank = parse_count(tokens, "a constant bank");
    tokens.expect("]");
  }
}

// Reads one of the words that may stand around the type, if one is next.
bool accept_qualifier(Lexer& tokens, Variable& variable) {
  if (tokens.accept(".align")) {
    variable.declared_alignment = parse_alignment(tokens);
  } else if (tokens.accept(".attribute")) {
    parse_attributes(tokens, variable.attributes);
  } else if (tokens.accept(".ptr")) {
    variable.pointee = parse_pointee(tokens);
  } else if (tokens.at(".v2") || tokens.at(".v4") || tokens.at(".v8")) {
    variable.vector_size = tokens.take().text.back() - '0';
  } else {
    return false;
  }
  return true;
}

Type parse_type(Lexer& tokens, Space space) {
  const auto type = type_named(tokens.peek().word());
  if (!type || (type != Type::pred && bits_of(*type) < 8)) {
    tokens.fail_expecting(
        "a type such as .b32",
        support::did_you_mean(tokens.peek().text,
                              {".b8", ".b16", ".b32", ".b64", ".b128", ".u8", ".u16", ".u32", ".u64", ".s8", ".s16",
                               ".s32", ".s64", ".f16", ".f32", ".f64", ".pred", ".align"}));
  }
  const Token word = tokens.take();
  if (space == Space::reg ? kind_of(*type) == TypeKind::opaque : type == Type::pred) {
    tokens.reject(word.span, fmt::format("a {} cannot be in the .{} state space", word.text, name_of(space)));
  }
  return *type;
}

// All that comes before the name.
Variable parse_specifiers(Lexer& tokens) {
  const support::Span start = tokens.peek().span;
  Variable variable;
  while (accept_qualifier(tokens, variable)) continue;
  parse_space(tokens, variable);
  while (accept_qualifier(tokens, variable)) continue;
  variable.type = parse_type(tokens, variable.space);
  while (accept_qualifier(tokens, variable)) continue;
  if (variable.space != Space::global && variable.alignment() > largest_other_alignment) {
    tokens.reject(tokens.span_from(start),
                  fmt::format("the alignment {} exceeds the limit of {} in .{}", variable.alignment(),
                              largest_other_alignment, name_of(variable.space)));
  }
  return variable;
}

void parse_dimensions(Lexer& tokens, Variable& variable) {
  const std::uint64_t largest = variable.space == Space::global ? largest_global_variable : largest_other_variable;
  std::uint64_t size = variable.element_size();
  while (tokens.accept("[")) {
    const std::uint64_t extent = tokens.at("]") ? 0 : parse_integer(tokens, "an array's size");
    tokens.expect("]");
    const auto reject = [&](std::string_view why) {
      tokens.reject(tokens.span_from(variable.span), fmt::format("the array {} {}", variable.name, why));
    };
    if (variable.space == Space::reg) reject("cannot be in registers");
    if (extent == 0 && !variable.dimensions.empty()) reject("needs a size in every dimension but the first");
    if (extent > INT64_MAX) reject("has a negative size");
    if (extent > largest / size) {
      reject(fmt::format("exceeds the limit of {} GiB in .{}", largest >> 30, name_of(variable.space)));
    }
    if (variable.dimensions.size() == most_dimensions) {
      reject(fmt::format("has more than {} dimensions", most_dimensions));
    }
    size *= std::max<std::uint64_t>(extent, 1);
    variable.dimensions.push_back(extent);
  }
}

Variable named(Variable variable, const Token& name) {
  variable.name = name.text;
  variable.span = name.span;
  return variable;
}

void parse_register_declarator(const Reader& reader, const Token& name, Variable specifiers) {
  Lexer& tokens = reader.tokens;
  RegisterDeclaration declaration{.name = name,
                                  .type = specifiers.type,
                                  .vector_size = specifiers.vector_size,
                                  .module_scope = reader.scopes.function() == nullptr};
  if (tokens.accept("<")) {
    declaration.count = parse_count(tokens, "a count of registers");
    tokens.expect(">");
    if (declaration.count > largest_register_range) {
      tokens.reject(tokens.span_from(name.span),
                    fmt::format("{}<{}> declares too many registers", name.text, *declaration.count),
                    fmt::format("a range holds at most {}", largest_register_range));
    }
  }
  parse_dimensions(tokens, specifiers);
  if (tokens.at("=")) tokens.reject(tokens.peek().span, "a register cannot have an initial value", "set it with mov");
  reader.scopes.declare(declaration);
}

void parse_variable_declarator(const Reader& reader, const Token& name, Variable variable) {
  Lexer& tokens = reader.tokens;
  if (const auto names = parse_numbered_names(reader, name)) {
    for (const Token& numbered : *names) add_variable(reader, numbered, named(variable, numbered));
    return;
  }
  parse_dimensions(tokens, variable);
  if (tokens.accept("=")) parse_initializer(reader, variable);
  if (variable.is_unsized() && variable.linkage != Linkage::external && variable.space != Space::param) {
    tokens.reject(name.span, fmt::format("the array {} has no size", name.text), "give it one, or declare it .extern");
  }
  add_variable(reader, name, std::move(variable));
}

// What ptxas refuses in a declaration's specifiers.
std::optional<std::string> flaw_of(const Variable& variable, const Reader& reader) {
  const Module& module = reader.module;
  const bool is_private =
      variable.space == Space::reg || variable.space == Space::local || variable.space == Space::param;
  if (is_private && reader.scopes.function() == nullptr && module.effective_version() >= Version{3, 0})
    return fmt::format(".{} outside a function", name_of(variable.space));
  if (variable.space != Space::global && (variable.attributes.managed || variable.linkage == Linkage::common))
    return fmt::format("{} outside .global", variable.attributes.managed ? ".managed" : ".common");
  if (variable.type == Type::bf16 || variable.type == Type::bf16x2 || variable.type == Type::tf32)
    return fmt::format(".{} in a declaration, which needs a bit type", name_of(variable.type));
  if (variable.vector_size > 1 && variable.type == Type::pred) return "a vector of predicates";
  if (variable.vector_size > 1 && variable.element_size() > 16 && module.sm() >= 20 && module.sm() < 100)
    return "a vector of more than 128 bits";
  return std::nullopt;
}

// Any number of .extern declarations may stand beside one definition.
bool redeclares(const Variable& earlier, const Variable& later) {
  const bool sizes_agree = earlier.is_unsized() || later.is_unsized() || earlier.size() == later.size();
  return earlier.space == later.space && sizes_agree &&
         (earlier.linkage == Linkage::external || later.linkage == Linkage::external);
}

}  // namespace

bool at_declaration(const Lexer& tokens) {
  const std::string_view word = tokens.peek().word();
  return space_named(word) || linkage_named(word) || word == "align" || word == "attribute";
}

Linkage parse_linkage(Lexer& tokens) {
  const auto linkage = linkage_named(tokens.peek().word());
  if (linkage) tokens.take();
  return linkage.value_or(Linkage::internal);
}

void parse_attributes(Lexer& tokens, Attributes& attributes) {
  tokens.expect("(");
  do {
    if (tokens.accept(".managed")) {
      attributes.managed = true;
      continue;
    }
    if (!tokens.accept(".unified")) tokens.fail_expecting(".managed or .unified");
    tokens.expect("(");
    const std::uint64_t upper = parse_integer(tokens, "an identifier's upper half");
    tokens.expect(",");
    attributes.unified = {upper, parse_integer(tokens, "an identifier's lower half")};
    tokens.expect(")");
  } while (tokens.accept(","));
  tokens.expect(")");
}

std::optional<std::vector<Token>> parse_numbered_names(const Reader& reader, const Token& prefix) {
  Lexer& tokens = reader.tokens;
  if (!tokens.accept("<")) return std::nullopt;
  const std::uint32_t count = parse_count(tokens, "a count of names");
  const support::Span where = tokens.previous().span;
  if (count > most_expanded_names) {
    tokens.reject(where, fmt::format("only a range of registers can hold more than {} names", most_expanded_names));
  }
  tokens.expect(">");
  std::vector<Token> names;
  for (std::uint32_t number = 0; number < count; ++number) {
    reader.expansion.name_characters += names.emplace_back(reader.scopes.numbered(prefix, number)).text.size();
    if (reader.expansion.name_characters > most_expanded_characters) {
      tokens.reject(where,
                    fmt::format("the module's ranges of variables and labels stand for more than {} MiB of names",
                                most_expanded_characters >> 20));
    }
  }
  return names;
}

Symbol add_variable(const Reader& reader, const Token& name, Variable variable) {
  Function* function = reader.scopes.function();
  std::vector<Variable>& variables = function ? function->variables : reader.module.variables;
  const auto earlier = function ? std::nullopt : reader.scopes.find_in_module(name.text);
  if (earlier && earlier->kind == Symbol::Kind::module_variable && redeclares(variables[earlier->index], variable)) {
    if (variable.linkage != Linkage::external) variables[earlier->index] = std::move(variable);
    return *earlier;
  }
  const Symbol symbol{function ? Symbol::Kind::function_variable : Symbol::Kind::module_variable,
                      static_cast<std::uint32_t>(variables.size())};
  reader.scopes.declare(name, symbol);
  variables.push_back(std::move(variable));
  return symbol;
}

void parse_declaration(const Reader& reader, Linkage linkage) {
  Lexer& tokens = reader.tokens;
  Variable specifiers = parse_specifiers(tokens);
  specifiers.linkage = linkage;
  if (const auto flaw = flaw_of(specifiers, reader)) reader.object(tokens.previous().span, *flaw, {});
  const auto parse_declarator = specifiers.space == Space::reg ? parse_register_declarator : parse_variable_declarator;
  do {
    const Token name = tokens.expect(TokenKind::name, "a name to declare");
    parse_declarator(reader, name, named(specifiers, name));
  } while (tokens.accept(","));
  tokens.expect(";");
}

std::vector<FormalParameter> parse_parameter_list(Lexer& tokens) {
  std::vector<FormalParameter> parameters;
  if (!tokens.accept("(") || tokens.accept(")")) return parameters;
  do {
    if (!tokens.at(".param") && !tokens.at(".reg"))
      tokens.fail_expecting("a parameter, which begins with .param or .reg");
    const Variable specifiers = parse_specifiers(tokens);
    const Token name = tokens.at("_") ? tokens.take() : tokens.expect(TokenKind::name, "the parameter's name");
    parameters.push_back({name, named(specifiers, name)});
    parse_dimensions(tokens, parameters.back().variable);
  } while (tokens.accept(","));
  if (!tokens.accept(")")) tokens.fail_expecting("',' or ')'");
  return parameters;
}

}  // namespace ptxemu::isa::text
