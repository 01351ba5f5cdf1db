#include "support/diagnostic.h"

#include <fmt/core.h>

#include <algorithm>

namespace ptxemu::support {
namespace {

// Generated PTX can hold a whole table on one line; a terminal shows only the part around the caret.
constexpr std::size_t widest_excerpt = 160;

std::string location_of(const Diagnostic& diagnostic) {
  if (diagnostic.file.empty()) return {};
  const Span& where = diagnostic.where;
  if (where.line == 0) return fmt::format("{}: ", diagnostic.file);
  if (where.column == 0) return fmt::format("{}:{}: ", diagnostic.file, where.line);
  return fmt::format("{}:{}:{}: ", diagnostic.file, where.line, where.column);
}

// Whether the byte starts a UTF-8 character.
bool starts_character(unsigned char byte) { return byte >> 6 != 2; }

std::string excerpt_of(std::string_view line, Span where) {
  const std::size_t column = std::min<std::size_t>(std::max(where.column, 1U) - 1, line.size());
  const std::size_t first = column < widest_excerpt ? 0 : column - widest_excerpt / 2;
  std::string shown(line.substr(first, widest_excerpt));
  // One character to a column keeps the caret in place, and control characters out of the terminal.
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  std::string text = fmt::format("{:5} | {}\n", where.line, shown);
  if (where.column == 0) return text;
  const std::string_view before = std::string_view(shown).substr(0, column - first);
  const std::size_t width = std::max<std::size_t>(std::min<std::size_t>(where.length, shown.size() - before.size()), 1);
  const auto indent = std::ranges::count_if(before, starts_character);
  return text + fmt::format("{:5} | {:{}}{:~<{}}\n", "", "", indent, '^', width);
}

}  // namespace

std::string_view name_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::usage: return "usage";
    case ErrorKind::io: return "io";
    case ErrorKind::syntax: return "syntax";
    case ErrorKind::invalid_ptx: return "invalid-ptx";
    case ErrorKind::unsupported: return "unsupported";
    case ErrorKind::invalid_data: return "invalid-data";
    case ErrorKind::invalid_launch: return "invalid-launch";
    case ErrorKind::register_cap: return "register-cap";
    case ErrorKind::internal: return "internal";
    case ErrorKind::mismatch: return "mismatch";
    case ErrorKind::inconclusive: return "inconclusive";
    case ErrorKind::out_of_bounds: return "out-of-bounds";
    case ErrorKind::misaligned: return "misaligned";
    case ErrorKind::deadlock: return "deadlock";
    case ErrorKind::trap: return "trap";
    case ErrorKind::failed_assert: return "assert";
    case ErrorKind::stack_overflow: return "stack-overflow";
    case ErrorKind::instruction_limit: return "instruction-limit";
    case ErrorKind::race: return "race";
    case ErrorKind::uninitialized: return "uninitialized";
    case ErrorKind::undefined: return "undefined";
    case ErrorKind::interrupted: return "interrupted";
  }
  return "internal";
}

std::string_view Source::line(std::uint32_t number) const {
  if (number == 0) return {};
  std::string_view rest = text;
  for (; number > 1; --number) {
    const std::size_t end = rest.find('\n');
    if (end == std::string_view::npos) return {};
    rest.remove_prefix(end + 1);
  }
  return rest.substr(0, rest.find_first_of("\r\n"));
}

Diagnostic Source::diagnose(ErrorKind kind, Span where, std::string message, std::string hint) const {
  return {.kind = kind,
          .message = std::move(message),
          .hint = std::move(hint),
          .file = file,
          .where = where,
          .source_line = std::string(line(where.line))};
}

std::string render(const Diagnostic& diagnostic, std::string_view severity) {
  std::string text = fmt::format("{}{}: {}\n", location_of(diagnostic), severity, diagnostic.message);
  if (!diagnostic.source_line.empty()) text += excerpt_of(diagnostic.source_line, diagnostic.where);
  if (!diagnostic.hint.empty()) text += fmt::format("hint: {}\n", diagnostic.hint);
  return text;
}

}  // namespace ptxemu::support
