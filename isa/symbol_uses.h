// Where a variable or a function names its module's variables and functions.
#pragma once

#include <concepts>
#include <type_traits>

#include "isa/module.h"

namespace ptxemu::isa {

// Each overload calls `visit(kind, index)` for every mention of a module variable or a function. Given something
// mutable, `visit` may take the index by reference and change it.

template <class MaybeConstSymbol, class Visitor>
  requires std::same_as<std::remove_const_t<MaybeConstSymbol>, Symbol>
void for_each_module_symbol(MaybeConstSymbol& symbol, Visitor visit) {
  if (symbol.kind == Symbol::Kind::module_variable || symbol.kind == Symbol::Kind::function) {
    visit(symbol.kind, symbol.index);
  }
}

template <class MaybeConstVariable, class Visitor>
  requires std::same_as<std::remove_const_t<MaybeConstVariable>, Variable>
void for_each_module_symbol(MaybeConstVariable& variable, Visitor visit) {
  for (auto& value : variable.initializer) {
    if (auto* address = std::get_if<InitialAddress>(&value)) for_each_module_symbol(address->symbol, visit);
  }
}

template <class MaybeConstFunction, class Visitor>
  requires std::same_as<std::remove_const_t<MaybeConstFunction>, Function>
void for_each_module_symbol(MaybeConstFunction& function, Visitor visit) {
  if (function.alias_of) visit(Symbol::Kind::function, *function.alias_of);
  for (auto& variable : function.variables) for_each_module_symbol(variable, visit);
  for (auto& targets : function.call_targets) {
    for (auto& target : targets.functions) visit(Symbol::Kind::function, target);
  }
  const auto visit_term = [&](auto& term) {
    if (auto* symbol = term.template as<Symbol>()) for_each_module_symbol(*symbol, visit);
  };
  for (auto& instruction : function.body) {
    for (auto& operand : instruction.operands) {
      for (auto& term : operand.terms) visit_term(term);
    }
    if (instruction.predicate_result) visit_term(*instruction.predicate_result);
  }
}

}  // namespace ptxemu::isa
