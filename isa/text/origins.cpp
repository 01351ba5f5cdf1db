#include "isa/text/origins.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <utility>

#include "isa/text/printer.h"
#include "isa/text/printing.h"

namespace ptxemu::isa {

namespace {

using Kind = Origin::Kind;

constexpr std::string_view shared_slots_address = "the shared slots' address";

std::string_view verb_of(Kind kind) {
  switch (kind) {
    case Kind::spill: return "spill";
    case Kind::reload: return "reload";
    case Kind::copy: return "copy";
    case Kind::swap: return "swap";
    case Kind::spill_address: return "compute";
    case Kind::instruction: break;
  }
  return "";
}

// "@!%p1 ld.u32 %r1, [%rd2+4]" has the words "%p1", "ld.u32", "%r1" and "%rd2".
std::vector<std::string> words_of(std::string_view text) {
  constexpr std::string_view separators = " \t,@!|[]{}()";
  std::vector<std::string> words;
  for (std::size_t end = 0, start = 0; (start = text.find_first_not_of(separators, end)) != std::string_view::npos;) {
    end = text.find_first_of(separators, start);
    const std::string_view word = text.substr(start, end - start);
    words.emplace_back(word.substr(0, word.find('+')));
  }
  return words;
}

// Fills in the fields that follow from `origin.text`.
void read_text(Origin& origin) {
  const std::string_view text = origin.text;
  origin.terms = words_of(text);
  const auto take_word = [&] {
    if (origin.terms.empty()) return std::string();
    std::string word = std::move(origin.terms.front());
    origin.terms.erase(origin.terms.begin());
    return word;
  };
  if (text.starts_with('@')) origin.guard = take_word();
  origin.mnemonic = Mnemonic(take_word());

  if (origin.mnemonic.text() == verb_of(Kind::swap)) origin.kind = Kind::swap;
  const std::size_t space = text.find(' ');
  if (space == std::string_view::npos) return;
  const bool is_about_address = text.substr(space + 1) == shared_slots_address;
  for (const Kind kind : {Kind::spill, Kind::reload, Kind::copy, Kind::spill_address}) {
    if (text.substr(0, space) != verb_of(kind) || (kind == Kind::spill_address && !is_about_address)) continue;
    origin.kind = kind;
    if (is_about_address) origin.terms.clear();
  }
}

}  // namespace

std::shared_ptr<const Origin> origin_quoting(const Module& module, const Function& function,
                                             const Instruction& instruction, std::uint32_t line) {
  Origin origin{.line = line, .mnemonic = instruction.mnemonic, .text = print(module, function, instruction)};
  if (instruction.guard) origin.guard = function.registers[instruction.guard->predicate].name;
  const auto add = [&](const Term& term) {
    std::string& word = origin.terms.emplace_back(text::print_term(module, function, term));
    if (word.starts_with('!')) word.erase(0, 1);
  };
  for (const Operand& operand : instruction.operands) {
    std::ranges::for_each(operand.terms, add);
    if (&operand == instruction.operands.data() && instruction.predicate_result) add(*instruction.predicate_result);
  }
  return std::make_shared<const Origin>(std::move(origin));
}

std::shared_ptr<const Origin> origin_of_added_code(Kind kind, std::uint32_t line, std::vector<std::string> names) {
  const std::string subject = names.empty() ? std::string(shared_slots_address) : text::join(names, std::identity{});
  return std::make_shared<const Origin>(Origin{.line = line,
                                               .kind = kind,
                                               .mnemonic = Mnemonic(std::string(verb_of(kind))),
                                               .terms = std::move(names),
                                               .text = fmt::format("{} {}", verb_of(kind), subject)});
}

std::string print_origin(const Origin& origin) { return fmt::format("{}: {}", origin.line, origin.text); }

std::shared_ptr<const Origin> parse_origin(std::string_view comment) {
  if (comment.starts_with(' ')) comment.remove_prefix(1);
  Origin origin;
  const auto [end, error] = std::from_chars(comment.begin(), comment.end(), origin.line);
  std::string_view rest(end, comment.end());
  if (error != std::errc{} || !rest.starts_with(':')) return nullptr;
  rest.remove_prefix(rest.starts_with(": ") ? 2 : 1);
  origin.text = rest.substr(0, rest.find_last_not_of(" \t") + 1);
  read_text(origin);
  return std::make_shared<const Origin>(std::move(origin));
}

}  // namespace ptxemu::isa
