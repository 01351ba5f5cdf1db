#include "isa/table/signature.h"

#include <algorithm>
#include <mutex>
#include <string>
#include <unordered_map>

#include "isa/table/classify.h"
#include "isa/table/pattern.h"
#include "isa/table/rows/machine_steps.h"

namespace ptxemu::isa {
namespace {

constexpr Level generic_addressing = "2.0/20";

void raise(Level& level, const Level& least) {
  level.version = std::max(level.version, least.version);
  level.sm = std::max(level.sm, least.sm);
  if (least.suffix != 0) level.suffix = least.suffix;
}

std::vector<Signature> signatures_under(const Form& form, const Fit& fitted, const Mnemonic& mnemonic) {
  const MemoryFacts memory = memory_facts_for(opcode_named(mnemonic.opcode()), mnemonic);
  std::vector<Signature> signatures{
      {.form = &form, .since = form.since, .effects = effects_for(form, mnemonic, memory), .memory = memory}};
  for (const ModifierWord* word : fitted.placed) raise(signatures.front().since, word->since);
  for (const OperandRule& rule : operand_rules(form, mnemonic)) {
    const std::vector<Signature> without = rule.presence == Presence::optional ? signatures : std::vector<Signature>();
    for (Signature& signature : signatures) {
      signature.operands.push_back(rule);
      raise(signature.since, rule.since);
      if (rule.kind == OperandRule::Kind::address && rule.space == Space::generic) {
        raise(signature.since, generic_addressing);
      }
    }
    signatures.insert(signatures.begin(), without.begin(), without.end());
  }
  return signatures;
}

std::vector<Signature> match(const std::vector<Pattern>& patterns, const Mnemonic& mnemonic) {
  std::vector<Signature> signatures;
  for (const Pattern& pattern : patterns) {
    const Fit fitted = fit(pattern, mnemonic);
    if (!fitted.is_exact()) continue;
    for (Signature& signature : signatures_under(*pattern.form, fitted, mnemonic)) {
      signatures.push_back(std::move(signature));
    }
  }
  return signatures;
}

template <std::vector<Pattern> (*PatternsOf)(std::string_view opcode)>
std::span<const Signature> look_up(const Mnemonic& mnemonic) {
  static std::mutex mutex;
  static std::unordered_map<std::string, std::vector<Pattern>> by_opcode;
  static std::unordered_map<std::string, std::vector<Signature>> by_mnemonic;

  const std::scoped_lock lock(mutex);
  if (const auto known = by_mnemonic.find(mnemonic.text()); known != by_mnemonic.end()) return known->second;
  const auto [patterns, is_new] = by_opcode.try_emplace(std::string(mnemonic.opcode()));
  if (is_new) patterns->second = PatternsOf(mnemonic.opcode());
  return by_mnemonic[mnemonic.text()] = match(patterns->second, mnemonic);
}

std::vector<Pattern> machine_step_patterns(std::string_view) {
  std::vector<Pattern> patterns;
  for (const Form& form : rows::machine_steps) std::ranges::move(patterns_of(form), std::back_inserter(patterns));
  return patterns;
}

}  // namespace

std::span<const Signature> signatures_of(const Mnemonic& mnemonic) { return look_up<patterns_of>(mnemonic); }

std::span<const Signature> step_signatures_of(const Mnemonic& mnemonic) {
  return mnemonic.opcode() == "step" ? look_up<machine_step_patterns>(mnemonic) : signatures_of(mnemonic);
}

}  // namespace ptxemu::isa
