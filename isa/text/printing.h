// The parts of the printer. Each gives text without a final newline, unless it says "lines".
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "isa/module.h"

namespace ptxemu::isa::text {

// The text of each item, with commas between.
std::string join(const auto& items, auto text_of, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += before;
    text += text_of(item);
    before = separator;
  }
  return text;
}

// print_instructions.cpp

std::string print_constant(Immediate constant);
std::string print_term(const Module& module, const Function& function, const Term& term);
// "+4" or "+-4", and nothing for 0.
std::string print_offset(std::int64_t offset);

// print_declarations.cpp

// These two end with a space, unless they are empty.
std::string print_linkage(Linkage linkage);
std::string print_attributes(const Attributes& attributes);
// Without the semicolon. The initialiser's names are looked up in `function`.
std::string print_variable(const Module& module, const Function& function, const Variable& variable);

// The prefixes of numbered names, which a range such as %r<8> would clash with or hide.
class TakenPrefixes {
 public:
  explicit TakenPrefixes(const TakenPrefixes* outer = nullptr) : outer_(outer) {}
  void add(std::string_view name);
  bool contains(std::string_view prefix) const;

 private:
  const TakenPrefixes* outer_;
  std::unordered_set<std::string_view> prefixes_;
};

// Lines of .reg directives. Neither the order of the registers nor repeats among them matter.
std::string print_registers(std::span<const Register* const> registers, const TakenPrefixes& taken,
                            std::string_view indent);

// print_functions.cpp

// All that comes before the body or the semicolon.
std::string print_signature(const Module& module, const Function& function);
// Lines: the pragmas that only a definition may have, then the braces and all between them.
std::string print_body(const Module& module, const Function& function, const TakenPrefixes& module_prefixes);
// Lines.
std::string print_pragmas(const std::vector<std::string>& pragmas, std::string_view line_indent);

}  // namespace ptxemu::isa::text
