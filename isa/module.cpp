// Questions that a module and its variables can answer.
#include "isa/module.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

namespace ptxemu::isa {

std::string_view name_of(Linkage linkage) {
  constexpr auto names = std::to_array<std::string_view>({"", "visible", "extern", "weak", "common"});
  return names[static_cast<std::size_t>(linkage)];
}

std::uint64_t Variable::size() const {
  return std::accumulate(dimensions.begin(), dimensions.end(), std::uint64_t{element_size()}, std::multiplies{});
}

std::uint32_t Variable::alignment() const { return std::max(declared_alignment.value_or(1), element_size()); }

bool Module::has_target_option(std::string_view option) const {
  return target && std::ranges::find(target->options, option) != target->options.end();
}

std::optional<FunctionId> Module::find_function(std::string_view name) const {
  const auto found = std::ranges::find(functions, name, &Function::name);
  if (found == functions.end()) return std::nullopt;
  return static_cast<FunctionId>(found - functions.begin());
}

const std::string& Module::name_of(const Function& function, Symbol symbol) const {
  switch (symbol.kind) {
    case Symbol::Kind::module_variable:
    case Symbol::Kind::function_variable: return variable(function, symbol)->name;
    case Symbol::Kind::function: return functions[symbol.index].name;
    case Symbol::Kind::branch_table: return function.branch_tables[symbol.index].name;
    case Symbol::Kind::call_targets: return function.call_targets[symbol.index].name;
    case Symbol::Kind::prototype: return function.prototypes[symbol.index].name;
    case Symbol::Kind::label: break;
  }
  return function.labels[symbol.index].name;
}

const Variable* Module::variable(const Function& function, Symbol symbol) const {
  if (symbol.kind == Symbol::Kind::module_variable) return &variables[symbol.index];
  if (symbol.kind == Symbol::Kind::function_variable) return &function.variables[symbol.index];
  return nullptr;
}

}  // namespace ptxemu::isa
