// Declares and finds names, and explains those that are missing.
#include "isa/text/scopes.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/allocated_form.h"
#include "isa/numbered_name.h"
#include "isa/symbol_uses.h"
#include "isa/text/unique_names.h"
#include "support/diagnostic.h"
#include "support/spelling.h"

namespace ptxemu::isa::text {
namespace {

constexpr std::uint32_t deepest_block = 500;

bool is_of_module(Symbol symbol) {
  return symbol.kind == Symbol::Kind::module_variable || symbol.kind == Symbol::Kind::function;
}

// Whether it is written "name:", and so can be used before it is defined.
bool is_labelled(const Meaning& meaning) {
  const auto* symbol = std::get_if<Symbol>(&meaning);
  return symbol && !is_of_module(*symbol) && symbol->kind != Symbol::Kind::function_variable;
}

}  // namespace

void Scopes::enter(Function& function) {
  function_ = &function;
  open({});
}

void Scopes::leave() {
  settle_pending_names();
  std::vector<std::string_view> module_names;
  for_each_module_symbol(*function_, [&](Symbol::Kind kind, std::uint32_t index) {
    module_names.emplace_back(module_.name_of(*function_, {kind, index}));
  });
  make_names_unique(*function_, module_names);
  for (Register& reg : function_->registers) reg.physical = parse_physical_name(reg.name, reg.type);

  scopes_.resize(1);
  current_ = module_scope;
  function_ = nullptr;
  mentioned_ = decltype(mentioned_){};
  pending_.clear();
}

void Scopes::check_module_names() const {
  const auto reserve = [&](std::string_view name, std::string_view meaning) {
    if (const auto entry = find_in(scopes_[module_scope], name)) {
      tokens_.reject({.line = entry->line}, fmt::format("{} is the name of {}", name, meaning), "choose another");
    }
  };
  for (const auto& special : special_registers()) {
    reserve(special.first.substr(0, special.first.find('.')), "a special register");
  }
  for (const std::string& name : module_components_) reserve(name, "a component of a vector register");
}

void Scopes::open(support::Span brace) {
  const std::uint32_t depth = scopes_[current_].depth + 1;
  if (depth > deepest_block) tokens_.fail(brace, fmt::format("blocks are nested more than {} deep", deepest_block));
  scopes_.push_back({.parent = current_, .depth = depth});
  current_ = scopes_.size() - 1;
}

void Scopes::declare(const Token& name, Symbol symbol) {
  add_name(scopes_[is_of_module(symbol) ? module_scope : current_], name, symbol);
}

RegisterName Scopes::declare(const RegisterDeclaration& declaration) {
  const RegisterName name{.declaration = static_cast<std::uint32_t>(registers_.size())};
  registers_.push_back(declaration);
  if (declaration.count) {
    add_range(scopes_[current_], name.declaration);
  } else {
    add_name(scopes_[current_], declaration.name, name);
  }
  return name;
}

void Scopes::add_name(Scope& scope, const Token& name, Meaning meaning) {
  if (name.text == "_") return;
  if (const auto first = find_in(scope, name.text)) reject_duplicate(name.span, name.text, first->line);
  scope.names.emplace(name.text, Entry{meaning, name.span.line});
  if (const auto split = split_number(name.text)) {
    Token& lowest = scope.lowest_single.try_emplace(split->prefix, name).first->second;
    if (split->number < split_number(lowest.text)->number) lowest = name;
  }
}

void Scopes::add_range(Scope& scope, std::uint32_t declaration) {
  const RegisterDeclaration& range = registers_[declaration];
  const auto [first, is_new] = scope.ranges.emplace(range.name.text, declaration);
  if (!is_new) {
    reject_duplicate(range.name.span, fmt::format("{}0", range.name.text), registers_[first->second].name.span.line);
  }
  const auto single = scope.lowest_single.find(range.name.text);
  if (single != scope.lowest_single.end() && split_number(single->second.text)->number < *range.count) {
    reject_duplicate(range.name.span, single->second.text, single->second.span.line);
  }
}

Token Scopes::numbered(const Token& prefix, std::uint32_t number) {
  return {prefix.kind, numbered_names_.emplace_back(fmt::format("{}{}", prefix.text, number)), prefix.span};
}

std::optional<Scopes::Entry> Scopes::find_in(const Scope& scope, std::string_view name) const {
  if (const auto split = split_number(name)) {
    const auto range = scope.ranges.find(split->prefix);
    if (range != scope.ranges.end() && split->number < *registers_[range->second].count) {
      return Entry{RegisterName{range->second, split->number}, registers_[range->second].name.span.line};
    }
  }
  const auto found = scope.names.find(name);
  if (found == scope.names.end()) return std::nullopt;
  return found->second;
}

std::optional<Meaning> Scopes::find(std::string_view name) const {
  for (std::size_t scope = current_;; scope = scopes_[scope].parent) {
    if (const auto entry = find_in(scopes_[scope], name)) return entry->meaning;
    if (scope == module_scope) return std::nullopt;
  }
}

std::optional<Symbol> Scopes::find_in_module(std::string_view name) const {
  const auto entry = find_in(scopes_[module_scope], name);
  if (!entry || !std::holds_alternative<Symbol>(entry->meaning)) return std::nullopt;
  return std::get<Symbol>(entry->meaning);
}

Symbol Scopes::symbol_named(const Token& name) const {
  const auto meaning = find(name.text);
  if (!meaning) reject_undeclared(name);
  if (std::holds_alternative<RegisterName>(*meaning) || is_labelled(*meaning)) {
    tokens_.reject(name.span, fmt::format("{} is neither a variable in memory nor a function", name.text));
  }
  return std::get<Symbol>(*meaning);
}

const Variable* Scopes::variable(Symbol symbol) const {
  if (function_) return module_.variable(*function_, symbol);
  return symbol.kind == Symbol::Kind::module_variable ? &module_.variables[symbol.index] : nullptr;
}

RegisterId Scopes::mention(RegisterName name, std::uint32_t component) {
  static_assert(largest_register_range < UINT32_MAX / 8);
  const std::uint64_t key = std::uint64_t{name.declaration} << 32 | name.number << 3 | component;
  const auto [found, is_new] = mentioned_.try_emplace(key, static_cast<RegisterId>(function_->registers.size()));
  if (is_new) {
    const RegisterDeclaration& declaration = declaration_of(name);
    std::string text(declaration.name.text);
    if (declaration.count) text += std::to_string(name.number);
    if (declaration.vector_size > 1) text += {'$', "xyzwpqst"[component]};
    if (declaration.vector_size > 1 && declaration.module_scope) module_components_.insert(text);
    function_->registers.push_back({std::move(text), declaration.type, declaration.module_scope});
  }
  return found->second;
}

Symbol Scopes::defer(const Token& name, std::optional<Symbol> otherwise) {
  pending_.push_back({name, current_, otherwise});
  return {Symbol::Kind::label, static_cast<std::uint32_t>(pending_.size() - 1)};
}

Symbol Scopes::settle(const PendingName& pending) const {
  for (std::size_t scope = pending.scope; scope != module_scope; scope = scopes_[scope].parent) {
    const auto entry = find_in(scopes_[scope], pending.name.text);
    if (entry && is_labelled(entry->meaning)) return std::get<Symbol>(entry->meaning);
  }
  if (!pending.otherwise) reject_undeclared(pending.name, pending.scope);
  return *pending.otherwise;
}

void Scopes::settle_pending_names() {
  std::vector<Symbol> settled;
  settled.reserve(pending_.size());
  for (const PendingName& pending : pending_) settled.push_back(settle(pending));

  const auto replace = [&](Term& term) {
    auto* symbol = term.as<Symbol>();
    if (symbol && symbol->kind == Symbol::Kind::label) *symbol = settled[symbol->index];
  };
  for (Instruction& instruction : function_->body) {
    for (Operand& operand : instruction.operands) std::ranges::for_each(operand.terms, replace);
    if (instruction.predicate_result) replace(*instruction.predicate_result);
  }
  for (BranchTable& table : function_->branch_tables) {
    for (LabelId& target : table.targets) {
      const Token& name = pending_[target].name;
      if (settled[target].kind != Symbol::Kind::label) {
        tokens_.reject(name.span, fmt::format("{} is not the label of an instruction", name.text));
      }
      target = settled[target].index;
    }
  }
}

void Scopes::reject_duplicate(support::Span where, std::string_view name, std::uint32_t first_line) const {
  tokens_.reject(where, fmt::format("{} is declared twice", name),
                 fmt::format("line {} declares it first", first_line));
}

void Scopes::reject_undeclared(const Token& name, std::size_t scope) const {
  const std::string_view noun = name.text.starts_with('%') ? "register " : "";
  tokens_.reject(name.span, fmt::format("{}{} is not declared", noun, name.text), hint_for_undeclared(name, scope));
}

std::string Scopes::hint_for_undeclared(const Token& name, std::size_t scope) const {
  const auto split = split_number(name.text);
  std::vector<std::string> visible;
  for (;; scope = scopes_[scope].parent) {
    if (const auto later = find_in(scopes_[scope], name.text)) {
      return fmt::format("line {} declares it; move that above its first use", later->line);
    }
    for (const auto& [prefix, declaration] : scopes_[scope].ranges) {
      const RegisterDeclaration& range = registers_[declaration];
      if (!split || range.count == 0U) continue;
      if (prefix == split->prefix) {
        return fmt::format("line {0} declares {1}0 to {1}{2}; raise the count in {1}<{3}>", range.name.span.line,
                           prefix, *range.count - 1, *range.count);
      }
      if (split->number < *range.count) visible.push_back(fmt::format("{}{}", prefix, split->number));
    }
    for (const auto& entry : scopes_[scope].names) visible.emplace_back(entry.first);
    if (scope == module_scope) break;
  }
  for (const Scope& other : scopes_) {
    if (const auto hidden = find_in(other, name.text)) {
      return fmt::format("line {} declares it, but only for the {{ }} block that it is in", hidden->line);
    }
  }
  for (const auto& special : special_registers()) visible.push_back(special.first.substr(0, special.first.find('.')));
  std::ranges::sort(visible);
  std::string near = support::did_you_mean(name.text, visible);
  if (!near.empty()) return near;
  if (name.text.starts_with('%')) return fmt::format("declare it with its type, as in .reg .b32 {};", name.text);
  return "a label must be in the same function, and anything else must be declared before its use";
}

}  // namespace ptxemu::isa::text
