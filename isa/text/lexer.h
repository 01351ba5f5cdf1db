// PTX text as a stream of tokens, and the errors that point at them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/diagnostic.h"

namespace ptxemu::isa::text {

enum class TokenKind : std::uint8_t {
  name,         // %r1, add, $L__BB0_1
  dotted_word,  // .reg, .x, .shared::cta, .2d
  number,       // not yet checked
  string,       // with its quotes
  punctuation,  // the sink "_" included
  hash_line,    // a whole line for the C preprocessor
  dwarf_line,   // a whole "@@DWARF" line
  stray,        // a character that PTX has no use for
  end,
};

struct Token {
  TokenKind kind = TokenKind::end;
  std::string_view text;
  support::Span span;

  // A dotted word without its dot; empty for any other token.
  std::string_view word() const { return kind == TokenKind::dotted_word ? text.substr(1) : std::string_view{}; }
};

class Lexer {
 public:
  // Tokens are views of the source's text, whose lines end with LF alone.
  explicit Lexer(const support::Source& source);

  const Token& peek() const { return current_; }
  const Token& peek_second() const { return second_; }
  const Token& previous() const { return previous_; }
  bool at(std::string_view text) const { return current_.text == text; }
  bool at(TokenKind kind) const { return current_.kind == kind; }
  // Whether no space separates the next token from the previous one.
  bool touches_previous() const { return current_.text.begin() == previous_.text.end(); }

  Token take();
  bool accept(std::string_view text);
  Token expect(std::string_view text);
  // `what` completes "expected ...".
  Token expect(TokenKind kind, std::string_view what);
  // A string's contents.
  std::string expect_string(std::string_view what);

  // From `start` through the previous token, or just `start` if they are on different lines.
  support::Span span_from(support::Span start) const;
  // What follows "//", if that is the next thing on the previous token's line.
  std::string_view trailing_comment() const;

  // These report a syntax error.
  [[noreturn]] void fail(support::Span where, std::string message, std::string hint = {}) const;
  [[noreturn]] void fail_expecting(std::string_view what, std::string hint = {}) const;
  // Reports text that follows the grammar, but breaks another rule.
  [[noreturn]] void reject(support::Span where, std::string message, std::string hint = {}) const;

 private:
  Token scan();
  TokenKind scan_token();
  void skip_blanks_and_comments();
  void skip_block_comment();
  void skip_rest_of_line();
  void skip_word();
  void skip_dotted_word();
  void skip_number();
  void skip_string();
  void start_line();
  char ahead(std::size_t distance = 0) const;
  support::Span here(std::uint32_t length) const;

  const support::Source& source_;
  std::string_view text_;
  std::size_t position_ = 0;
  std::size_t line_start_ = 0;
  std::uint32_t line_ = 1;
  Token previous_;
  Token current_;
  Token second_;
};

}  // namespace ptxemu::isa::text
