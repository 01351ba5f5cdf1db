// What the validator's checks share: the instruction under check, and how a check says what is wrong.
#pragma once

#include <optional>
#include <string>

#include "isa/module.h"
#include "support/diagnostic.h"

namespace ptxemu::isa {

struct Subject {
  const Module& module;
  const Function& function;
  const Instruction& instruction;

  const std::string& mnemonic() const { return instruction.mnemonic.text(); }
  const Register& register_of(const RegisterRef& reference) const { return function.registers[reference.id]; }
  // Null unless the term names one.
  const Variable* variable_of(const Term& term) const {
    const auto* symbol = term.as<Symbol>();
    return symbol != nullptr ? module.variable(function, *symbol) : nullptr;
  }
};

// Returned, not thrown, since another of the mnemonic's signatures may still fit.
struct Problem {
  support::Span where;
  std::string message;
  std::string hint;
};

using MaybeProblem = std::optional<Problem>;

}  // namespace ptxemu::isa
