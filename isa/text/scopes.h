// What each name means at the parser's position in the text.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "isa/module.h"
#include "isa/text/lexer.h"
#include "support/diagnostic.h"

namespace ptxemu::isa::text {

inline constexpr std::uint32_t largest_register_range = 100'000'000;

// One name of a .reg directive, or one range.
struct RegisterDeclaration {
  Token name;
  Type type = Type::b32;
  std::uint32_t vector_size = 1;
  std::optional<std::uint32_t> count;
  bool module_scope = false;
};

// A declared register, which may be a vector.
struct RegisterName {
  std::uint32_t declaration = 0;
  std::uint32_t number = 0;  // in a range
};

using Meaning = std::variant<Symbol, RegisterName>;

class Scopes {
 public:
  Scopes(const Lexer& tokens, const Module& module) : tokens_(tokens), module_(module), scopes_(1) {}

  // Opens the scope that a function's parameters share with its body.
  void enter(Function& function);
  // Resolves the names that were deferred, and flattens the function's scopes into one.
  void leave();
  // Call this at the end of the module. The printer may declare module names earlier than the text did, so none may
  // clash with a special register or a vector register's component.
  void check_module_names() const;
  // Null at module scope.
  Function* function() const { return function_; }

  void open(support::Span brace);
  void close() { current_ = scopes_[current_].parent; }
  bool in_nested_block() const { return current_ > function_scope; }

  // Functions and module variables go into the module's scope, and the rest into the innermost.
  void declare(const Token& name, Symbol symbol);
  RegisterName declare(const RegisterDeclaration& declaration);
  // The name with a number after it, as one of those that name<N> stands for.
  Token numbered(const Token& prefix, std::uint32_t number);

  std::optional<Meaning> find(std::string_view name) const;
  std::optional<Symbol> find_in_module(std::string_view name) const;
  // The same for a name that must already stand for a symbol.
  Symbol symbol_named(const Token& name) const;
  const Variable* variable(Symbol symbol) const;
  const RegisterDeclaration& declaration_of(RegisterName name) const { return registers_[name.declaration]; }
  // Adds the scalar to the function's registers at its first mention.
  RegisterId mention(RegisterName name, std::uint32_t component);

  // A label may be defined after its use, and hide an outer name. So this gives a placeholder, to be put in an operand
  // or a branch table, which leave() replaces: by the label, or failing that by `otherwise`.
  Symbol defer(const Token& name, std::optional<Symbol> otherwise = {});

  [[noreturn]] void reject_undeclared(const Token& name) const { reject_undeclared(name, current_); }

 private:
  static constexpr std::size_t module_scope = 0;
  static constexpr std::size_t function_scope = 1;

  struct Entry {
    Meaning meaning;
    std::uint32_t line = 0;
  };
  struct Scope {
    std::size_t parent = module_scope;
    std::uint32_t depth = 0;
    std::unordered_map<std::string_view, Entry> names;
    // These two are keyed by prefix: the declaration of a range, and the lowest-numbered name declared singly.
    std::unordered_map<std::string_view, std::uint32_t> ranges;
    std::unordered_map<std::string_view, Token> lowest_single;
  };
  struct PendingName {
    Token name;
    std::size_t scope = 0;
    std::optional<Symbol> otherwise;
  };

  void add_name(Scope& scope, const Token& name, Meaning meaning);
  void add_range(Scope& scope, std::uint32_t declaration);
  std::optional<Entry> find_in(const Scope& scope, std::string_view name) const;
  Symbol settle(const PendingName& pending) const;
  void settle_pending_names();
  [[noreturn]] void reject_duplicate(support::Span where, std::string_view name, std::uint32_t first_line) const;
  [[noreturn]] void reject_undeclared(const Token& name, std::size_t scope) const;
  std::string hint_for_undeclared(const Token& name, std::size_t scope) const;

  const Lexer& tokens_;
  const Module& module_;
  // Closed scopes stay until their function ends, for the names that were deferred.
  std::vector<Scope> scopes_;
  std::size_t current_ = module_scope;
  std::vector<RegisterDeclaration> registers_;
  std::deque<std::string> numbered_names_;
  std::set<std::string> module_components_;  // the names given to parts of the module's vector registers

  // The state of the function being read.
  Function* function_ = nullptr;
  std::unordered_map<std::uint64_t, RegisterId> mentioned_;
  std::vector<PendingName> pending_;
};

}  // namespace ptxemu::isa::text
