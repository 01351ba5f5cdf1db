#include "cli/terminal/colour.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace ptxemu::cli {
namespace {

// Bold, in the terminal's own shades.
enum class Colour : char { red = '1', green = '2', yellow = '3' };

constexpr auto keywords = std::to_array<std::pair<std::string_view, Colour>>({{"ok", Colour::green},
                                                                              {"warning", Colour::yellow},
                                                                              {"inconclusive", Colour::yellow},
                                                                              {"error", Colour::red},
                                                                              {"fault", Colour::red},
                                                                              {"mismatch", Colour::red}});

std::string painted(std::string_view line, std::size_t start, std::size_t length, Colour colour) {
  return fmt::format("{}\x1b[1;3{}m{}\x1b[0m{}", line.substr(0, start), static_cast<char>(colour),
                     line.substr(start, length), line.substr(start + length));
}

std::string with_carets_painted(std::string_view line) {
  const std::size_t start = line.find_first_not_of(" |");
  if (start == std::string_view::npos || line[start] != '^') return std::string(line);
  return painted(line, start, line.size() - start, Colour::green);
}

std::string with_keyword_painted(std::string_view line) {
  constexpr std::string_view separator = ": ";
  for (std::size_t start = 0;; start += separator.size()) {
    const std::string_view word = line.substr(start, line.find_first_of(":;", start) - start);
    for (const auto& [keyword, colour] : keywords) {
      if (word == keyword) return painted(line, start, word.size(), colour);
    }
    start = line.find(separator, start);
    if (start == std::string_view::npos) return std::string(line);
  }
}

}  // namespace

std::string in_colour(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    result += line.starts_with(' ') ? with_carets_painted(line) : with_keyword_painted(line);
    result += text.substr(line.size(), 1);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return result;
}

}  // namespace ptxemu::cli
