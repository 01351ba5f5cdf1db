// Parses a variable's initial values.
#include <fmt/core.h>

#include <bit>

#include "isa/text/constants.h"
#include "isa/text/grammar.h"
#include "support/diagnostic.h"

namespace ptxemu::isa::text {
namespace {

// The limit is for a whole module. Zeros between written values are stored, unlike those after the last.
constexpr std::uint64_t most_implied_zeros = 1 << 20;

void parse_opaque_fields(Lexer& tokens, Variable& variable) {
  tokens.expect("{");
  if (tokens.accept("}")) return;
  do {
    OpaqueField& field = variable.fields.emplace_back();
    field.name = tokens.expect(TokenKind::name, "a field such as filter_mode").text;
    tokens.expect("=");
    field.value = is_declared_name(tokens.peek()) ? std::string(tokens.take().text)
                                                  : std::to_string(parse_integer(tokens, "a field's value"));
  } while (tokens.accept(","));
  tokens.expect("}");
}

class InitializerParser {
 public:
  InitializerParser(const Reader& reader, Variable& variable)
      : reader_(reader), tokens_(reader.tokens), variable_(variable), extents_(variable.dimensions) {
    if (variable.vector_size > 1) extents_.push_back(variable.vector_size);
  }

  void parse() {
    const bool has_warned = reader_.expansion.zeros > 0;
    const std::uint64_t count = parse_level(0, 0);
    if (variable_.is_unsized()) variable_.dimensions.front() = count;
    if (reader_.expansion.zeros > 0 && !has_warned) {
      reader_.warn(variable_.span,
                   fmt::format("a short inner list in the initialiser of {} is padded with zeros", variable_.name),
                   "the PTX manual says so, but ptxas 13.0 closes the gap instead; write the zeros out");
    }
    pad_to(round_up(variable_.initializer.size(), variable_.vector_size));
  }

 private:
  // Reads the value or list that begins at this scalar of the variable. Returns how many items it has.
  std::uint64_t parse_level(std::size_t level, std::uint64_t first_scalar) {
    if (level == extents_.size()) {
      skip_to(first_scalar);
      variable_.initializer.push_back(parse_value());
      return 1;
    }
    if (!tokens_.accept("{"))
      tokens_.fail_expecting("'{'", "an initialiser has a level of braces for each dimension, and one for a vector");
    std::uint64_t stride = 1;
    for (std::size_t inner = level + 1; inner < extents_.size(); ++inner) stride *= extents_[inner];
    std::uint64_t count = 0;
    if (tokens_.accept("}")) return count;
    do {
      if (count == (extents_[level] != 0 ? extents_[level] : UINT32_MAX / stride + 1)) {
        tokens_.reject(tokens_.peek().span,
                       fmt::format("too many initial values for {}: this list holds {}", variable_.name, count));
      }
      parse_level(level + 1, first_scalar + count++ * stride);
    } while (tokens_.accept(","));
    if (!tokens_.accept("}")) tokens_.fail_expecting("',' or '}'");
    return count;
  }

  void skip_to(std::uint64_t scalar) {
    reader_.expansion.zeros += scalar - variable_.initializer.size();
    if (reader_.expansion.zeros > most_implied_zeros) {
      tokens_.reject(tokens_.peek().span,
                     fmt::format("with that of {}, the module's initialisers skip more than {} values", variable_.name,
                                 most_implied_zeros));
    }
    pad_to(scalar);
  }

  void pad_to(std::uint64_t size) {
    const bool is_float = kind_of(variable_.type) == TypeKind::floating;
    variable_.initializer.resize(size, Immediate{is_float ? Immediate::Kind::f64 : Immediate::Kind::signed_integer, 0});
  }

  InitialValue parse_value() {
    if (tokens_.at(TokenKind::number) && tokens_.peek_second().text == "(") return parse_masked();
    const support::Span start = tokens_.peek().span;
    const TypeKind kind = kind_of(variable_.type);
    const auto reject = [&](std::string_view what, std::string hint = {}) {
      tokens_.reject(
          tokens_.span_from(start),
          fmt::format("{} is .{}, so its initial value cannot be {}", variable_.name, name_of(variable_.type), what),
          std::move(hint));
    };
    if (is_declared_name(tokens_.peek())) {
      const InitialAddress address = parse_address();
      if (kind == TypeKind::floating || bits_of(variable_.type) < 32) reject("an address");
      return address;
    }
    const Immediate value = parse_constant(tokens_);
    if (variable_.type == Type::f32 || variable_.type == Type::f64) return value;
    if (kind == TypeKind::floating) reject("a number", "declare it with a bit type such as .b16, and give its bits");
    if (!value.is_integer() && (kind != TypeKind::bits || bits_of(variable_.type) < 32)) reject("a float");
    return value;
  }

  // 0xff00(x) is the second byte of x.
  InitialValue parse_masked() {
    const Token mask_token = tokens_.peek();
    const std::uint64_t mask = parse_integer(tokens_, "a mask");
    const int shift = std::countr_zero(mask) % 64 / 8 * 8;
    if (mask != std::uint64_t{0xff} << shift) {
      tokens_.reject(mask_token.span, fmt::format("the mask {} does not select one whole byte", mask_token.text),
                     "use 0xff, 0xff00, 0xff0000 and so on");
    }
    tokens_.expect("(");
    InitialValue value;
    if (is_declared_name(tokens_.peek())) {
      InitialAddress address = parse_address();
      address.byte = static_cast<std::uint8_t>(shift / 8);
      value = address;
    } else {
      value = Immediate{.bits = (parse_integer(tokens_, "a masked value") & mask) >> shift};
    }
    tokens_.expect(")");
    return value;
  }

  InitialAddress parse_address() {
    InitialAddress address{.generic = tokens_.at("generic") && tokens_.peek_second().text == "("};
    if (address.generic) {
      tokens_.take();
      tokens_.take();
    }
    const Token name = tokens_.expect(TokenKind::name, "a variable");
    address.symbol = reader_.scopes.symbol_named(name);
    const Variable* target = reader_.scopes.variable(address.symbol);
    if (target && target->space != Space::global && target->space != Space::constant) {
      tokens_.reject(name.span, fmt::format("the address of {} is not a constant", name.text),
                     "an initialiser can name functions, and variables in .global or .const");
    }
    if (address.generic) tokens_.expect(")");
    address.offset = parse_offset(tokens_);
    return address;
  }

  const Reader& reader_;
  Lexer& tokens_;
  Variable& variable_;
  // The length of the list at each level of braces.
  std::vector<std::uint64_t> extents_;
};

}  // namespace

void parse_initializer(const Reader& reader, Variable& variable) {
  const support::Span equals = reader.tokens.previous().span;
  if (variable.space != Space::global && variable.space != Space::constant) {
    reader.tokens.reject(equals, fmt::format("a .{} variable cannot have an initial value", name_of(variable.space)),
                         "only those in .global and .const can");
  }
  if (variable.linkage == Linkage::external)
    reader.tokens.reject(equals, "an .extern variable cannot have an initial value");
  if (kind_of(variable.type) == TypeKind::opaque) {
    parse_opaque_fields(reader.tokens, variable);
  } else {
    InitializerParser(reader, variable).parse();
  }
}

}  // namespace ptxemu::isa::text
