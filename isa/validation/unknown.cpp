// Saying why no row of the table understands a mnemonic.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/table/notation.h"
#include "isa/table/pattern.h"
#include "isa/validation/validator.h"
#include "support/diagnostic.h"
#include "support/spelling.h"

namespace ptxemu::isa {
namespace {

struct MessageAndHint {
  std::string message;
  std::string hint;
};

void add_once(std::vector<std::string>& names, std::string_view name) {
  if (std::ranges::find(names, name) == names.end()) names.emplace_back(name);
}

// "a", "a or b", "a, b or c".
std::string one_of(const std::vector<std::string>& choices) {
  std::string text = choices.front();
  for (std::size_t i = 1; i < choices.size(); ++i) text += (i + 1 == choices.size() ? " or " : ", ") + choices[i];
  return text;
}

MessageAndHint unknown_opcode(std::string_view opcode) {
  std::vector<std::string> opcodes;
  for (const Chapter& chapter : chapters()) {
    for (const Form& form : chapter.forms) {
      for (std::string_view name : split(form.names, " ")) add_once(opcodes, take_until(name, "."));
    }
  }
  return {fmt::format("unknown instruction '{}'", opcode), support::suggest(opcode, opcodes, "instructions")};
}

MessageAndHint unknown_name(const Mnemonic& mnemonic, const std::vector<Pattern>& patterns) {
  std::vector<std::string> names;
  for (const Pattern& pattern : patterns) add_once(names, pattern.name);
  return {fmt::format("unknown instruction '{}'", mnemonic.text()), "it must start with " + one_of(names)};
}

struct PatternFit {
  const Pattern* pattern;
  Fit fit;

  // A type says more about which form was meant than any other word.
  std::size_t distance() const {
    const auto stray_types = std::ranges::count_if(fit.stray, [](auto word) { return type_named(word).has_value(); });
    return fit.stray.size() + fit.missing.size() + stray_types;
  }
};

std::vector<std::string> modifiers_of(const std::vector<PatternFit>& candidates) {
  std::vector<std::string> modifiers;
  for (const PatternFit& candidate : candidates) {
    for (const ModifierSlot& slot : candidate.pattern->slots) {
      for (const ModifierWord& word : slot.words) add_once(modifiers, "." + word.text);
    }
  }
  return modifiers;
}

// The modifiers that would fill the first missing slot of each of the nearest patterns.
std::vector<std::string> wanted_words(const std::vector<PatternFit>& candidates, const PatternFit& nearest) {
  std::vector<std::string> words;
  for (const auto& candidate : candidates) {
    if (candidate.distance() != nearest.distance() || candidate.fit.missing.empty()) continue;
    if (candidate.fit.stray != nearest.fit.stray) continue;
    for (const ModifierWord& word : candidate.fit.missing.front()->words) add_once(words, "." + word.text);
  }
  return words;
}

MessageAndHint bad_modifiers(const Mnemonic& mnemonic, const std::vector<PatternFit>& candidates) {
  const PatternFit& nearest = *std::ranges::min_element(candidates, {}, &PatternFit::distance);
  const std::vector<std::string_view>& strays = nearest.fit.stray;
  const std::vector<std::string> wanted = wanted_words(candidates, nearest);
  if (strays.empty()) return {mnemonic.text() + " lacks a modifier", "add " + one_of(wanted)};

  const std::vector<std::string> known = modifiers_of(candidates);
  for (const std::string_view stray : strays) {
    const std::string word = fmt::format(".{}", stray);
    if (std::ranges::find(known, word) != known.end()) continue;
    return {fmt::format("unknown modifier '{}' in {}", word, mnemonic.text()),
            known.empty() ? "it takes none" : support::suggest(word, known, "modifiers")};
  }
  return {fmt::format("'.{}' does not go with the rest of {}", strays.front(), mnemonic.text()),
          wanted.empty() ? "leave it out" : "use " + one_of(wanted)};
}

MessageAndHint explain(const Mnemonic& mnemonic) {
  const std::vector<Pattern> patterns = patterns_of(mnemonic.opcode());
  if (patterns.empty()) return unknown_opcode(mnemonic.opcode());
  std::vector<PatternFit> candidates;
  for (const Pattern& pattern : patterns) {
    if (Fit fitted = fit(pattern, mnemonic); fitted.has_name) candidates.push_back({&pattern, std::move(fitted)});
  }
  return candidates.empty() ? unknown_name(mnemonic, patterns) : bad_modifiers(mnemonic, candidates);
}

}  // namespace

support::Diagnostic explain_unknown(const Module& module, const Instruction& instruction) {
  auto [message, hint] = explain(instruction.mnemonic);
  return module.source->diagnose(support::ErrorKind::unsupported, instruction.span, std::move(message),
                                 std::move(hint));
}

}  // namespace ptxemu::isa
