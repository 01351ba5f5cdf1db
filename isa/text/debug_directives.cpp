// Parses .file, .loc, .section and @@DWARF.
#include <fmt/core.h>

#include "isa/text/constants.h"
#include "isa/text/grammar.h"

namespace ptxemu::isa::text {
namespace {

SourceFile parse_file(Lexer& tokens) {
  SourceFile file;
  file.index = parse_count(tokens, "a file's number");
  file.path = tokens.expect_string("a file's name in quotes");
  // LLVM can write the directory and the name apart.
  if (tokens.at(TokenKind::string)) file.path += '/' + tokens.expect_string("a file's name");
  if (tokens.accept(",")) file.timestamp = parse_integer(tokens, "a timestamp");
  if (tokens.accept(",")) file.size = parse_integer(tokens, "a file's size");
  return file;
}

bool is_label(const Token& token) { return token.kind == TokenKind::name || token.kind == TokenKind::dotted_word; }

// A label, or a section's name.
std::string parse_label(Lexer& tokens) {
  if (!is_label(tokens.peek())) tokens.fail_expecting("a label or the name of a section");
  std::string name(tokens.take().text);
  while (tokens.at(TokenKind::dotted_word) && tokens.touches_previous()) name += tokens.take().text;
  return name;
}

DebugValue parse_value(Lexer& tokens, std::uint8_t bytes) {
  DebugValue value{.bytes = bytes};
  if (!is_label(tokens.peek())) {
    value.number = parse_integer(tokens, "a value in a section") & (UINT64_MAX >> (64 - 8 * bytes));
    return value;
  }
  value.label = parse_label(tokens);
  if (tokens.at("-") && is_label(tokens.peek_second())) {
    tokens.take();
    value.subtracted_label = parse_label(tokens);
  }
  value.number = static_cast<std::uint64_t>(parse_offset(tokens));
  return value;
}

DebugSection parse_section(Lexer& tokens) {
  DebugSection section{.name = parse_label(tokens)};
  tokens.expect("{");
  while (!tokens.accept("}")) {
    if (tokens.at(TokenKind::name)) {
      section.items.emplace_back(DebugLabel{std::string(tokens.take().text)});
      tokens.expect(":");
      continue;
    }
    const auto type = type_named(tokens.peek().word());
    if (type != Type::b8 && type != Type::b16 && type != Type::b32 && type != Type::b64) {
      tokens.fail_expecting(".b8, .b16, .b32, .b64, a label or '}'");
    }
    tokens.take();
    do {
      section.items.emplace_back(parse_value(tokens, static_cast<std::uint8_t>(bytes_of(*type))));
    } while (tokens.accept(","));
  }
  return section;
}

SourceLocation::Position parse_position(Lexer& tokens) {
  return {parse_count(tokens, "a file's number"), parse_count(tokens, "a line number"),
          parse_count(tokens, "a column number")};
}

}  // namespace

bool accept_debug_directive(const Reader& reader) {
  Lexer& tokens = reader.tokens;
  if (tokens.accept(".file")) {
    reader.module.files.push_back(parse_file(tokens));
  } else if (tokens.accept(".section")) {
    reader.module.sections.push_back(parse_section(tokens));
  } else if (tokens.at(TokenKind::dwarf_line)) {
    reader.module.dwarf_lines.emplace_back(tokens.take().text);
  } else {
    return false;
  }
  return true;
}

SourceLocation parse_location(Lexer& tokens) {
  SourceLocation location{.position = parse_position(tokens)};
  if (!tokens.accept(",")) return location;
  tokens.expect("function_name");
  location.function_name = parse_label(tokens);
  if (const std::int64_t offset = parse_offset(tokens); offset != 0)
    location.function_name += fmt::format("+{}", offset);
  tokens.expect(",");
  tokens.expect("inlined_at");
  location.inlined_at = parse_position(tokens);
  return location;
}

}  // namespace ptxemu::isa::text
