#include "isa/effects.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "isa/table/form.h"

namespace ptxemu::isa {
namespace {

// An access with one of these may see, or be seen by, another thread at any time.
constexpr auto strong = std::to_array<std::string_view>({"volatile", "relaxed", "acquire", "release", "mmio", "cv"});

bool changes_by_itself(const Term& term) {
  const auto* special = term.as<SpecialRegister>();
  return special != nullptr && !is_invariant(special->which);
}

}  // namespace

Effects effects_of(const Instruction& instruction) {
  Effects effects = instruction.form->effects;
  for (const std::string_view word : instruction.mnemonic.modifiers()) {
    effects.writes_carry |= word == "cc";
    effects.ordered |= std::ranges::find(strong, word) != strong.end();
  }
  for (const Operand& operand : instruction.operands) {
    effects.ordered |= std::ranges::any_of(operand.terms, changes_by_itself);
  }
  return effects;
}

}  // namespace ptxemu::isa
