#include "isa/mangled_names.h"

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <vector>

#include "support/spelling.h"

namespace ptxemu::isa {
namespace {

// `text` without the bracketed group that it ends with, if there is one.
std::string_view without_last_group(std::string_view text, char open, char close) {
  if (!text.ends_with(close)) return text;
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    depth += static_cast<int>(text[at] == close) - static_cast<int>(text[at] == open);
    if (depth == 0) return text.substr(0, at);
  }
  return text;
}

bool ends_with_name(std::string_view qualified, std::string_view name) {
  return qualified.ends_with(name) && qualified.substr(0, qualified.size() - name.size()).ends_with("::");
}

// "scale" for "ns::scale<float>", with or without its parameters.
std::string_view bare_name(std::string_view plain) {
  const std::string_view qualified = without_last_group(without_last_group(plain, '(', ')'), '<', '>');
  return qualified.substr(qualified.find_last_of(": ") + 1);
}

}  // namespace

std::string plain_name(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::string signature = boost::core::demangle(name.c_str());
  std::string_view plain = without_last_group(signature, '(', ')');
  constexpr std::string_view result_type = "void ";  // only a template's name has one
  if (plain.starts_with(result_type)) plain.remove_prefix(result_type.size());
  return std::string(plain);
}

NameMatch match_of(const std::string& mangled, std::string_view name) {
  if (mangled == name) return NameMatch::exact;
  const std::string plain = plain_name(mangled);
  const std::string_view untemplated = without_last_group(plain, '<', '>');
  if (plain == name) return NameMatch::plain;
  if (untemplated == name) return NameMatch::untemplated;
  const bool ends_with_it = name.empty() || ends_with_name(plain, name) || ends_with_name(untemplated, name);
  return ends_with_it ? NameMatch::unqualified : NameMatch::none;
}

std::string suggest_name(const std::string& word, std::span<const std::string> mangled, std::string_view plural) {
  std::vector<std::string> plain;
  std::vector<std::string> bare;
  for (const std::string& name : mangled) bare.emplace_back(bare_name(plain.emplace_back(plain_name(name))));
  const std::vector<std::string> alike = word.starts_with("_Z") ? std::vector(mangled.begin(), mangled.end()) : plain;
  if (std::string hint = support::did_you_mean(word, alike); !hint.empty()) return hint;

  // A mangled name changes beyond recognition with its parameters' types.
  const std::string stem(bare_name(plain_name(word)));
  if (const auto same = std::ranges::find(bare, stem); same != bare.end() && std::ranges::count(bare, stem) == 1) {
    const std::string& meant = alike[same - bare.begin()];
    return support::did_you_mean(meant, {meant});
  }
  const std::string hint = support::did_you_mean(stem, bare);
  return hint.empty() ? support::suggest(word, alike, plural) : hint;
}

}  // namespace ptxemu::isa
