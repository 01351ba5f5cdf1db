// A row's name and modifiers, read from the notation, and how well a mnemonic fits them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/mnemonic.h"
#include "isa/table/form.h"

namespace ptxemu::isa {

struct ModifierWord {
  std::string text;
  Level since;
};

// A position in a mnemonic that takes one of several modifiers.
struct ModifierSlot {
  std::vector<ModifierWord> words;
  // 0 if it must be filled. Slots that share another number are all filled or all empty.
  std::uint32_t optional_group = 0;
};

// A row yields one pattern for each of its names and each choice among its "<...>".
struct Pattern {
  const Form* form = nullptr;
  std::string_view name;
  std::vector<ModifierSlot> slots;
};

std::vector<Pattern> patterns_of(const Form& form);
// The patterns whose name starts with this word, in the table's order.
std::vector<Pattern> patterns_of(std::string_view opcode);

struct Fit {
  bool has_name = false;
  std::vector<const ModifierWord*> placed;
  std::vector<std::string_view> stray;
  std::vector<const ModifierSlot*> missing;

  bool is_exact() const { return has_name && stray.empty() && missing.empty(); }
};

Fit fit(const Pattern& pattern, const Mnemonic& mnemonic);

}  // namespace ptxemu::isa
