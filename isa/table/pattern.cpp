#include "isa/table/pattern.h"

#include <algorithm>
#include <array>
#include <utility>

#include "isa/table/notation.h"

namespace ptxemu::isa {
namespace {

// "a<b;c>d" is "abd" and "acd". Choices may nest.
void add_choices(const std::string& text, std::vector<std::string>& texts) {
  const std::size_t close = text.find('>');
  if (close == std::string::npos) {
    if (std::ranges::find(texts, text) == texts.end()) texts.push_back(text);
    return;
  }
  const std::size_t open = text.rfind('<', close);
  for (const std::string_view choice : split(std::string_view(text).substr(open + 1, close - open - 1), ";")) {
    add_choices(std::string(text).replace(open, close - open + 1, choice), texts);
  }
}

// What follows an "@". Its version holds the only dot that does not start a slot.
Level take_level(std::string_view& text) {
  const std::string_view level = text.substr(0, text.find_first_of(".|{}", text.find('.') + 1));
  text.remove_prefix(level.size());
  return Level(level);
}

void take_words(std::string_view& text, std::vector<ModifierWord>& words) {
  const std::string stem(take_until(text, ".|{}@("));
  const std::vector<NumberRange> ranges = take(text, "(") ? read_ranges(take_until(text, ")")) : read_ranges("");
  const std::string_view ending = take(text, ")") ? take_until(text, ".|{}@") : "";
  const Level since = take(text, "@") ? take_level(text) : Level();
  if (ranges.empty()) words.push_back({stem, since});
  for (const NumberRange& range : ranges) {
    for (std::int64_t number = range.first; number <= range.last; number += range.step) {
      words.push_back({(stem + std::to_string(number)).append(ending), since});
    }
  }
}

std::vector<ModifierSlot> read_slots(std::string_view text) {
  std::vector<ModifierSlot> slots;
  std::uint32_t groups = 0;
  while (!text.empty()) {
    const std::uint32_t group = take(text, "{") ? ++groups : 0;
    while (take(text, ".")) {
      slots.push_back({.optional_group = group});
      do {
        take_words(text, slots.back().words);
      } while (take(text, "|"));
    }
    take(text, "}");
  }
  return slots;
}

void add_patterns(const Form& form, const std::vector<std::string_view>& names, std::vector<Pattern>& patterns) {
  std::vector<std::string> choices;
  add_choices(expand_shorthands(form.modifiers), choices);
  for (const std::string_view name : names) {
    for (const std::string& choice : choices) patterns.push_back({&form, name, read_slots(choice)});
  }
}

// Words of one of these kinds fill slots from left to right.
enum class Sequence : std::uint8_t { none, types, spaces, layouts };

Sequence sequence_of(std::string_view word) {
  if (type_named(word)) return Sequence::types;
  if (space_named(word)) return Sequence::spaces;
  return word == "row" || word == "col" ? Sequence::layouts : Sequence::none;
}

std::vector<const ModifierSlot*> missing_slots(const std::vector<ModifierSlot>& slots,
                                               const std::vector<bool>& filled) {
  std::uint64_t needed_groups = 1;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (filled[i]) needed_groups |= std::uint64_t{1} << slots[i].optional_group;
  }
  std::vector<const ModifierSlot*> missing;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (!filled[i] && (needed_groups >> slots[i].optional_group & 1) != 0) missing.push_back(&slots[i]);
  }
  return missing;
}

}  // namespace

std::vector<Pattern> patterns_of(const Form& form) {
  std::vector<Pattern> patterns;
  add_patterns(form, split(form.names, " "), patterns);
  return patterns;
}

std::vector<Pattern> patterns_of(std::string_view opcode) {
  std::vector<Pattern> patterns;
  for (const Chapter& chapter : chapters()) {
    for (const Form& form : chapter.forms) {
      if (form.names.find(opcode) == std::string_view::npos) continue;
      std::vector<std::string_view> names = split(form.names, " ");
      std::erase_if(names, [&](std::string_view name) { return take_until(name, ".") != opcode; });
      if (!names.empty()) add_patterns(form, names, patterns);
    }
  }
  return patterns;
}

Fit fit(const Pattern& pattern, const Mnemonic& mnemonic) {
  std::string_view rest = mnemonic.text();
  if (!take(rest, pattern.name) || !(rest.empty() || rest.starts_with('.'))) return {};

  Fit result{.has_name = true};
  std::vector<bool> filled(pattern.slots.size());
  std::array<std::size_t, 4> next_in_sequence{};
  const auto place = [&](std::string_view text) {
    const Sequence sequence = sequence_of(text);
    std::size_t& next = next_in_sequence[static_cast<std::size_t>(sequence)];
    for (std::size_t i = next; i < pattern.slots.size(); ++i) {
      const std::vector<ModifierWord>& words = pattern.slots[i].words;
      const auto word = std::ranges::find(words, text, &ModifierWord::text);
      if (filled[i] || word == words.end()) continue;
      filled[i] = true;
      if (sequence != Sequence::none) next = i + 1;
      result.placed.push_back(&*word);
      return;
    }
    result.stray.push_back(text);
  };
  while (take(rest, ".")) place(take_until(rest, "."));
  result.missing = missing_slots(pattern.slots, filled);
  return result;
}

}  // namespace ptxemu::isa
