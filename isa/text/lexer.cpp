// Cuts text into tokens.
#include "isa/text/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace ptxemu::isa::text {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_word_character(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; }
constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

// '# 12 "a.ptx"' or "#line 12", which the preprocessor leaves in its output.
bool is_line_marker(std::string_view from_hash) {
  const std::string_view rest = without_indent(from_hash.substr(1));
  return rest.starts_with("line") || (!rest.empty() && is_digit(rest.front()));
}

// Tells .5 and .5e3 from the modifiers .2d and .16x64b.
bool is_fraction(std::string_view after_dot) {
  const auto* past = std::ranges::find_if_not(after_dot, is_digit);
  return past != after_dot.begin() &&
         (past == after_dot.end() || !is_word_character(*past) || *past == 'e' || *past == 'E');
}

bool is_double_operator(std::string_view text) {
  return text == "<<" || text == ">>" || text == "<=" || text == ">=" || text == "==" || text == "!=" || text == "&&" ||
         text == "||";
}

std::string describe(const Token& token) {
  constexpr std::size_t longest = 60;
  if (token.kind == TokenKind::end) return "the end of the file";
  if (token.kind == TokenKind::string) return "a string";
  const auto first = static_cast<unsigned char>(token.text.front());
  if (first < ' ' || first > '~') return fmt::format("the byte 0x{:02x}", first);
  return fmt::format("'{}{}'", token.text.substr(0, longest), token.text.size() > longest ? "..." : "");
}

}  // namespace

Lexer::Lexer(const support::Source& source) : source_(source), text_(source.text) {
  current_ = scan();
  second_ = scan();
}

Token Lexer::take() {
  previous_ = std::exchange(current_, second_);
  second_ = scan();
  return previous_;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

Token Lexer::expect(std::string_view text) {
  if (at(text)) return take();
  if (text == ";" && current_.span.line > previous_.span.line) {
    const support::Span& last = previous_.span;
    fail({last.line, last.column + last.length, 1}, fmt::format("expected ';' after {}", describe(previous_)));
  }
  fail_expecting(fmt::format("'{}'", text));
}

Token Lexer::expect(TokenKind kind, std::string_view what) {
  if (!at(kind)) fail_expecting(what);
  return take();
}

std::string Lexer::expect_string(std::string_view what) {
  const std::string_view quoted = expect(TokenKind::string, what).text;
  return std::string(quoted.substr(1, quoted.size() - 2));
}

support::Span Lexer::span_from(support::Span start) const {
  const support::Span& last = previous_.span;
  if (last.line == start.line) start.length = last.column + last.length - start.column;
  return start;
}

std::string_view Lexer::trailing_comment() const {
  const std::string_view rest = without_indent({previous_.text.end(), text_.end()});
  return rest.starts_with("//") ? rest.substr(2, rest.find('\n') - 2) : std::string_view{};
}

void Lexer::fail(support::Span where, std::string message, std::string hint) const {
  throw support::Error(source_.diagnose(support::ErrorKind::syntax, where, std::move(message), std::move(hint)));
}

void Lexer::reject(support::Span where, std::string message, std::string hint) const {
  throw support::Error(source_.diagnose(support::ErrorKind::invalid_ptx, where, std::move(message), std::move(hint)));
}

void Lexer::fail_expecting(std::string_view what, std::string hint) const {
  if (at(TokenKind::hash_line)) {
    fail(current_.span, "this line is for the C preprocessor, which has not been run",
         "expand the file first: cpp -P in.ptx out.ptx");
  }
  if (at(TokenKind::end)) hint = "the file may have been cut short";
  if (at(TokenKind::stray) && (current_.text.front() & 0x80) != 0) hint = "outside comments and strings, PTX is ASCII";
  const support::Span where = at(TokenKind::end) ? previous_.span : current_.span;
  fail(where, fmt::format("expected {}, but found {}", what, describe(current_)), std::move(hint));
}

char Lexer::ahead(std::size_t distance) const {
  return position_ + distance < text_.size() ? text_[position_ + distance] : '\0';
}

support::Span Lexer::here(std::uint32_t length) const {
  return {line_, static_cast<std::uint32_t>(position_ - line_start_ + 1), length};
}

Token Lexer::scan() {
  skip_blanks_and_comments();
  const std::size_t start = position_;
  Token token{.span = here(0)};
  if (start < text_.size()) token.kind = scan_token();
  token.text = text_.substr(start, position_ - start);
  token.span.length = static_cast<std::uint32_t>(token.text.size());
  return token;
}

TokenKind Lexer::scan_token() {
  const char first = ahead();
  const std::string_view rest = text_.substr(position_);
  if (is_letter(first) || ((first == '%' || first == '_' || first == '$') && is_word_character(ahead(1)))) {
    ++position_;
    skip_word();
    return TokenKind::name;
  }
  if (is_digit(first) || (first == '.' && is_fraction(rest.substr(1)))) {
    skip_number();
    return TokenKind::number;
  }
  if (first == '.' && is_word_character(ahead(1))) {
    skip_dotted_word();
    return TokenKind::dotted_word;
  }
  if (first == '"') {
    skip_string();
    return TokenKind::string;
  }
  if (first == '#' || rest.starts_with("@@DWARF")) {
    skip_rest_of_line();
    return first == '#' ? TokenKind::hash_line : TokenKind::dwarf_line;
  }
  position_ += is_double_operator(rest.substr(0, 2)) ? 2 : 1;
  const bool is_known = std::string_view(",;[]+-{}():@!|<>=_*/%&^~?").find(first) != std::string_view::npos;
  return is_known ? TokenKind::punctuation : TokenKind::stray;
}

void Lexer::skip_blanks_and_comments() {
  while (true) {
    const char next = ahead();
    if (is_blank(next)) {
      ++position_;
      if (next == '\n') start_line();
    } else if ((next == '/' && ahead(1) == '/') || (next == '#' && is_line_marker(text_.substr(position_)))) {
      skip_rest_of_line();
    } else if (next == '/' && ahead(1) == '*') {
      skip_block_comment();
    } else {
      return;
    }
  }
}

void Lexer::skip_block_comment() {
  const std::size_t close = text_.find("*/", position_ + 2);
  if (close == std::string_view::npos) fail(here(2), "this comment is never closed", "end it with */");
  while (position_ < close + 2) {
    if (text_[position_++] == '\n') start_line();
  }
}

void Lexer::skip_rest_of_line() { position_ = std::min(text_.find('\n', position_), text_.size()); }

void Lexer::skip_word() {
  while (is_word_character(ahead())) ++position_;
}

void Lexer::skip_dotted_word() {
  ++position_;
  skip_word();
  while (ahead() == ':' && ahead(1) == ':' && is_word_character(ahead(2))) {
    position_ += 2;
    skip_word();
  }
}

void Lexer::skip_number() {
  const bool is_decimal = ahead() != '0' || !is_letter(ahead(1)) || ahead(1) == 'e' || ahead(1) == 'E';
  skip_word();
  if (!is_decimal) return;
  if (ahead() == '.') {
    ++position_;
    skip_word();
  }
  const char last = text_[position_ - 1];
  if ((last == 'e' || last == 'E') && (ahead() == '+' || ahead() == '-')) {
    ++position_;
    skip_word();
  }
}

// PTX has no escapes, so a backslash in a Windows path is just that.
void Lexer::skip_string() {
  const std::size_t close = text_.find_first_of("\"\n", position_ + 1);
  if (close == std::string_view::npos || text_[close] != '"') {
    fail(here(1), "this string is never closed", "end it with \" on the same line");
  }
  position_ = close + 1;
}

void Lexer::start_line() {
  ++line_;
  line_start_ = position_;
}

}  // namespace ptxemu::isa::text
