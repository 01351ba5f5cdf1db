// Names that end in a number, such as those that "%r<8>" declares.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ptxemu::isa {

struct NumberedName {
  std::string_view prefix;
  std::uint32_t number = 0;
  // ptxas reads %r07 as %r7 where a range declares that, and otherwise as a name of its own.
  bool has_leading_zero = false;
};

inline std::optional<NumberedName> split_number(std::string_view name) {
  NumberedName split{.prefix = name.substr(0, name.find_last_not_of("0123456789") + 1)};
  const std::string_view digits = name.substr(split.prefix.size());
  if (std::from_chars(digits.begin(), digits.end(), split.number).ec != std::errc{}) return std::nullopt;
  split.has_leading_zero = digits.size() > 1 && digits.front() == '0';
  return split;
}

}  // namespace ptxemu::isa
