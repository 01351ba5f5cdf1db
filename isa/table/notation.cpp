#include "isa/table/notation.h"

#include <charconv>

#include "isa/table/form.h"

namespace ptxemu::isa {

std::string expand_shorthands(std::string_view text) {
  std::string expanded(take_until(text, "$"));
  while (take(text, "$")) {
    expanded += expand_shorthands(shorthand(take_until(text, ".|{}<>;$,?(")));
    expanded += take_until(text, "$");
  }
  return expanded;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(pieces.back().size());
    take(text, separator);
  }
  return pieces;
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_until(std::string_view& text, std::string_view stops) {
  const std::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

std::int64_t take_number(std::string_view& text) {
  std::int64_t number = 0;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
  return number;
}

std::vector<NumberRange> read_ranges(std::string_view text) {
  std::vector<NumberRange> ranges;
  for (std::string_view piece : split(text, "|")) {
    NumberRange& range = ranges.emplace_back();
    range.first = take_number(piece);
    range.last = take(piece, "..") ? take_number(piece) : range.first;
    if (take(piece, "/")) range.step = take_number(piece);
  }
  return ranges;
}

}  // namespace ptxemu::isa
