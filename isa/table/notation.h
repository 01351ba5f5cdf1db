// Reading the table's notation: the pieces that modifiers and operands have in common.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ptxemu::isa {

// The text with each "$name" written out.
std::string expand_shorthands(std::string_view text);

// None for an empty text.
std::vector<std::string_view> split(std::string_view text, std::string_view separator);

// Drops `prefix` from the front of `text`, if it is there.
bool take(std::string_view& text, std::string_view prefix);
// Drops and returns all that precedes the first of the `stops`.
std::string_view take_until(std::string_view& text, std::string_view stops);
// Drops and returns a leading decimal number; 0 if there is none.
std::int64_t take_number(std::string_view& text);

struct NumberRange {
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::int64_t step = 1;

  bool contains(std::int64_t value) const { return value >= first && value <= last && (value - first) % step == 0; }
};

// "4|8|16", "0..15", "8..256/8".
std::vector<NumberRange> read_ranges(std::string_view text);

}  // namespace ptxemu::isa
