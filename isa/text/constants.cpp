// Evaluates constants by the rules in section 4.5 of the PTX manual.
#include "isa/text/constants.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <optional>

#include "support/diagnostic.h"

namespace ptxemu::isa::text {
namespace {

using enum Immediate::Kind;

constexpr int deepest_expression = 200;

Immediate truth(bool value) { return {signed_integer, value ? 1U : 0U}; }
Immediate real(double value) { return {f64, std::bit_cast<std::uint64_t>(value)}; }
Immediate::Kind common_kind(Immediate a, Immediate b) { return b.kind == unsigned_integer ? b.kind : a.kind; }

// `format` is a base or a std::chars_format.
template <class Number>
Number read_digits(const Lexer& tokens, const Token& literal, std::string_view digits, auto format) {
  Number value{};
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, format);
  if (error == std::errc::result_out_of_range) {
    tokens.fail(literal.span, fmt::format("{} does not fit in 64 bits", literal.text));
  }
  if (error != std::errc{} || end != digits.end()) {
    tokens.fail(literal.span, fmt::format("{} is not a number", literal.text),
                "numbers look like 42, 42U, 0x2a, 052 (octal), 0b101010, 1.5e3 or 0f3F800000");
  }
  return value;
}

Immediate value_of(const Lexer& tokens, const Token& literal) {
  std::string_view text = literal.text;
  const char marker = text.size() > 1 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (marker == 'f' || marker == 'd') {
    const std::size_t digits = marker == 'f' ? 8 : 16;
    if (text.size() != 2 + digits) {
      tokens.fail(literal.span, fmt::format("{} must have {} hexadecimal digits after 0{}", text, digits, marker));
    }
    return {marker == 'f' ? f32 : f64, read_digits<std::uint64_t>(tokens, literal, text.substr(2), 16)};
  }
  if (marker != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    return real(read_digits<double>(tokens, literal, text, std::chars_format::general));
  }
  const bool has_suffix = text.ends_with('U');
  if (has_suffix) text.remove_suffix(1);
  const int base = marker == 'x' ? 16 : marker == 'b' ? 2 : text[0] == '0' ? 8 : 10;
  if (base == 16 || base == 2) text.remove_prefix(2);
  const auto bits = read_digits<std::uint64_t>(tokens, literal, text, base);
  return {has_suffix || bits > INT64_MAX ? unsigned_integer : signed_integer, bits};
}

// 0 for anything but a binary operator.
int precedence_of(const Token& token) {
  struct Operator {
    std::string_view text;
    int precedence;
  };
  // clang-format off
  static constexpr auto operators = std::to_array<Operator>({
      {"*", 10}, {"/", 10}, {"%", 10}, {"+", 9}, {"-", 9}, {"<<", 8}, {">>", 8}, {"<", 7}, {">", 7}, {"<=", 7},
      {">=", 7}, {"==", 6}, {"!=", 6}, {"&", 5}, {"^", 4}, {"|", 3}, {"&&", 2}, {"||", 1}});
  // clang-format on
  const auto* found = std::ranges::find(operators, token.text, &Operator::text);
  return found == operators.end() ? 0 : found->precedence;
}

// The operators that integers and floats share. The caller has ruled out a division that traps.
template <class Number>
std::optional<Immediate> compare_or_divide(std::string_view op, Immediate::Kind kind, Immediate left, Immediate right) {
  const auto a = std::bit_cast<Number>(left.bits);
  const auto b = std::bit_cast<Number>(right.bits);
  if (op == "<") return truth(a < b);
  if (op == ">") return truth(a > b);
  if (op == "<=") return truth(a <= b);
  if (op == ">=") return truth(a >= b);
  if (op == "==") return truth(a == b);
  if (op == "!=") return truth(a != b);
  if (op == "/") return Immediate{kind, std::bit_cast<std::uint64_t>(a / b)};
  return std::nullopt;
}

std::optional<Immediate> apply_to_floats(std::string_view op, Immediate left, Immediate right) {
  const auto a = std::bit_cast<double>(left.bits);
  const auto b = std::bit_cast<double>(right.bits);
  if (op == "+") return real(a + b);
  if (op == "-") return real(a - b);
  if (op == "*") return real(a * b);
  return compare_or_divide<double>(op, f64, left, right);
}

std::optional<Immediate> apply_to_integers(std::string_view op, Immediate left, Immediate right) {
  const Immediate::Kind kind = common_kind(left, right);
  const std::uint64_t a = left.bits;
  const std::uint64_t b = right.bits;
  if (op == "+") return Immediate{kind, a + b};
  if (op == "-") return Immediate{kind, a - b};
  if (op == "*") return Immediate{kind, a * b};
  if (op == "%") return Immediate{signed_integer, a % b};
  if (op == "&") return Immediate{kind, a & b};
  if (op == "|") return Immediate{kind, a | b};
  if (op == "^") return Immediate{kind, a ^ b};
  if (op == "&&") return truth(a != 0 && b != 0);
  if (op == "||") return truth(a != 0 || b != 0);
  // ptxas takes a shift's count modulo 64.
  if (op == "<<") return Immediate{left.kind, a << b % 64};
  if (op == ">>" && left.kind == unsigned_integer) return Immediate{left.kind, a >> b % 64};
  if (op == ">>") return Immediate{left.kind, static_cast<std::uint64_t>(static_cast<std::int64_t>(a) >> b % 64)};
  if (kind == unsigned_integer) return compare_or_divide<std::uint64_t>(op, kind, left, right);
  // The least integer divided by -1 would trap on the host.
  if (op == "/" && b == UINT64_MAX) return Immediate{kind, -a};
  return compare_or_divide<std::int64_t>(op, kind, left, right);
}

// Precedence climbing. `depth` counts the constructs that are open around the one being read.
class Evaluator {
 public:
  explicit Evaluator(Lexer& tokens) : tokens_(tokens) {}

  Immediate conditional(int depth) {
    const Immediate condition = binary(1, depth);
    if (!tokens_.at("?")) return condition;
    const Token op = tokens_.take();
    const Immediate if_true = conditional(depth + 1);
    tokens_.expect(":");
    const Immediate if_false = conditional(depth + 1);
    const bool arms_agree = if_true.is_integer() ? if_false.is_integer() : if_true.kind == if_false.kind;
    if (!condition.is_integer() || !arms_agree) reject_operands(op);
    return {common_kind(if_true, if_false), condition.bits != 0 ? if_true.bits : if_false.bits};
  }

 private:
  Immediate binary(int least_precedence, int depth) {
    Immediate left = unary(depth);
    while (precedence_of(tokens_.peek()) >= least_precedence) {
      const Token op = tokens_.take();
      left = apply(op, left, binary(precedence_of(op) + 1, depth + 1));
    }
    return left;
  }

  Immediate apply(const Token& op, Immediate left, Immediate right) const {
    std::optional<Immediate> result;
    if (left.is_integer() && right.is_integer()) {
      if ((op.text == "/" || op.text == "%") && right.bits == 0)
        tokens_.reject(op.span, "this constant divides by zero");
      result = apply_to_integers(op.text, left, right);
    } else if (left.kind == f64 && right.kind == f64) {
      result = apply_to_floats(op.text, left, right);
    }
    if (!result) reject_operands(op);
    return *result;
  }

  Immediate unary(int depth) {
    const Token first = tokens_.peek();
    if (depth > deepest_expression) {
      tokens_.fail(first.span, fmt::format("this expression is nested more than {} deep", deepest_expression));
    }
    if (tokens_.at(TokenKind::number)) return value_of(tokens_, tokens_.take());
    if (tokens_.accept("WARP_SZ")) return {signed_integer, warp_size};
    if (tokens_.accept("+")) return unary(depth + 1);
    if (tokens_.accept("-")) return negate(unary(depth + 1));
    if (tokens_.accept("!")) return truth(integer_operand(first, depth) == 0);
    if (tokens_.accept("~")) return {unsigned_integer, ~integer_operand(first, depth)};
    if (!tokens_.accept("(")) tokens_.fail_expecting("a constant");
    if (tokens_.at(".s64") || tokens_.at(".u64")) {
      const Token cast = tokens_.take();
      tokens_.expect(")");
      return {cast.text == ".s64" ? signed_integer : unsigned_integer, integer_operand(cast, depth)};
    }
    const Immediate value = conditional(depth + 1);
    tokens_.expect(")");
    return value;
  }

  static Immediate negate(Immediate value) {
    if (value.is_integer()) return {value.kind, -value.bits};
    return {value.kind, value.bits ^ (std::uint64_t{1} << (value.kind == f32 ? 31 : 63))};
  }

  std::uint64_t integer_operand(const Token& op, int depth) {
    const Immediate value = unary(depth + 1);
    if (!value.is_integer()) reject_operands(op);
    return value.bits;
  }

  [[noreturn]] void reject_operands(const Token& op) const {
    tokens_.reject(
        op.span, fmt::format("'{}' cannot take constants of these types", op.text),
        "integers and floats do not mix, floats have only arithmetic and comparisons, and a 0f literal stands alone");
  }

  Lexer& tokens_;
};

}  // namespace

bool is_declared_name(const Token& token) { return token.kind == TokenKind::name && token.text != "WARP_SZ"; }

Immediate parse_constant(Lexer& tokens) { return Evaluator(tokens).conditional(0); }

std::uint64_t parse_integer(Lexer& tokens, std::string_view what) {
  const support::Span start = tokens.peek().span;
  const Immediate value = parse_constant(tokens);
  if (!value.is_integer()) tokens.reject(tokens.span_from(start), fmt::format("{} must be an integer", what));
  return value.bits;
}

std::uint32_t parse_count(Lexer& tokens, std::string_view what) {
  if (tokens.accept("WARP_SZ")) return warp_size;
  const Token literal = tokens.expect(TokenKind::number, what);
  const Immediate value = value_of(tokens, literal);
  if (!value.is_integer() || value.bits > UINT32_MAX) {
    tokens.reject(literal.span,
                  fmt::format("{} must be an integer that fits in 32 bits, which {} is not", what, literal.text));
  }
  return static_cast<std::uint32_t>(value.bits);
}

std::int64_t parse_offset(Lexer& tokens) {
  if (!tokens.accept("+") && !tokens.at("-")) return 0;
  if (is_declared_name(tokens.peek()))
    tokens.fail_expecting("a constant offset", "compute the sum in a register first");
  return static_cast<std::int64_t>(parse_integer(tokens, "an offset"));
}

}  // namespace ptxemu::isa::text
