#include "verify/inputs/trial_name.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "support/diagnostic.h"

namespace ptxemu::verify {
namespace {

constexpr std::array<std::string_view, edge_kinds> edge_names{"integers", "floats", "block",     "relaunch",
                                                              "size",     "offset", "alignment", "alias"};

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_number(std::string_view& text, std::uint32_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc{};
}

}  // namespace

std::string spell(const TrialName& name) {
  const std::string numbers = fmt::format("{}", fmt::join(name.numbers, "."));
  return name.edge ? fmt::format("{}-{}{}", numbers, edge_names[static_cast<std::size_t>(*name.edge)], name.edge_number)
                   : numbers;
}

TrialName trial_named(std::string_view text) {
  TrialName name;
  std::string_view rest = text;
  bool is_valid = take_number(rest, name.numbers.emplace_back());
  while (is_valid && take(rest, ".")) is_valid = take_number(rest, name.numbers.emplace_back());
  if (is_valid && take(rest, "-")) {
    const auto edge = std::ranges::find_if(edge_names, [&](std::string_view each) { return take(rest, each); });
    is_valid = edge != edge_names.end() && take_number(rest, name.edge_number);
    if (is_valid) name.edge = static_cast<Edge>(edge - edge_names.begin());
  }
  if (is_valid && rest.empty()) return name;
  throw support::Error(support::ErrorKind::usage, fmt::format("--trial takes the name of a trial, not '{}'", text),
                       "a report gives names such as 17, 17.43 and 17.43-size2");
}

}  // namespace ptxemu::verify
