#include "support/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace ptxemu::support {
namespace {

constexpr std::size_t most_edits = 3;
constexpr std::size_t longest_word = 1024;
constexpr std::size_t shortest_stem = 4;
constexpr std::size_t most_listed = 16;

bool same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

// The insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]);
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

const std::string* closest(std::string_view word, std::span<const std::string> names) {
  if (word.size() > longest_word) return nullptr;
  const std::string* best = nullptr;
  std::size_t least = std::min((word.size() + 1) / 3, most_edits) + 1;
  for (const std::string& name : names) {
    if (name.size() > word.size() + most_edits || word.size() > name.size() + most_edits) continue;
    if (const std::size_t edits = edit_distance(word, name); edits < least) {
      least = edits;
      best = &name;
    }
  }
  return best;
}

// The only name that `word` is a prefix of, or that is a prefix of it: "linear" for "linear-scan", "zeroes" for "zero".
const std::string* with_same_stem(std::string_view word, std::span<const std::string> names) {
  const auto has_stem = [&](std::string_view name) {
    return std::min(name.size(), word.size()) >= shortest_stem && (name.starts_with(word) || word.starts_with(name));
  };
  return std::ranges::count_if(names, has_stem) == 1 ? &*std::ranges::find_if(names, has_stem) : nullptr;
}

std::string ask_about(const std::string& name) { return fmt::format("did you mean '{}'?", name); }

}  // namespace

std::string did_you_mean(std::string_view word, const std::vector<std::string>& names) {
  const std::string* meant = closest(word, names);
  return meant != nullptr ? ask_about(*meant) : "";
}

std::string suggest(std::string_view word, std::span<const std::string> names, std::string_view plural) {
  if (const std::string* meant = closest(word, names)) return ask_about(*meant);
  if (const std::string* meant = with_same_stem(word, names)) return ask_about(*meant);
  if (names.empty()) return fmt::format("there are no {}", plural);
  std::string hint = fmt::format("the {} are {}", plural, names.front());
  for (std::size_t i = 1; i < std::min(names.size(), most_listed); ++i) hint += ", " + names[i];
  return names.size() > most_listed ? fmt::format("{} and {} more", hint, names.size() - most_listed) : hint;
}

}  // namespace ptxemu::support
