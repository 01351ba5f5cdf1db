// Parses what stands at the top of a module. grammar.h lists the rest of the grammar.
#include "isa/text/parser.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/numbered_name.h"
#include "isa/text/constants.h"
#include "isa/text/grammar.h"
#include "isa/text/other_formats.h"
#include "support/plain_text.h"
#include "support/spelling.h"

namespace ptxemu::isa {
namespace {

using text::Lexer;
using text::Reader;
using text::TokenKind;

Version parse_version(Lexer& tokens) {
  const std::string_view number = tokens.peek().text;
  const auto minor = split_number(number);
  const auto major =
      minor && minor->prefix.ends_with('.') ? split_number(number.substr(0, minor->prefix.size() - 1)) : std::nullopt;
  if (!major || !major->prefix.empty()) tokens.fail_expecting("a version such as 8.0");
  tokens.take();
  return {major->number, minor->number};
}

// A module may have several .target directives. It then needs the newest GPU that they name.
void parse_target(Lexer& tokens, Target& target) {
  const std::vector<std::string> options = {"debug", "map_f64_to_f32", "texmode_independent", "texmode_unified"};
  do {
    const std::string_view word = tokens.peek().text;
    const std::size_t suffix = word.ends_with('a') || word.ends_with('f') ? word.size() - 1 : word.size();
    const auto gpu = split_number(word.substr(0, suffix));
    if (gpu && (gpu->prefix == "sm_" || gpu->prefix == "compute_") && gpu->number >= 10) {
      if (gpu->number >= target.sm) target.suffix = word.substr(suffix);
      target.sm = std::max(target.sm, gpu->number);
    } else if (std::ranges::find(options, word) == options.end()) {
      tokens.fail_expecting("a target such as sm_80", support::did_you_mean(word, options));
    } else if (std::ranges::find(target.options, word) == target.options.end()) {
      target.options.emplace_back(word);
    }
    tokens.take();
  } while (tokens.accept(","));
  if (target.sm == 0) tokens.reject(tokens.previous().span, ".target must name a GPU, such as sm_80");
}

std::uint32_t parse_address_size(Lexer& tokens) {
  if (!tokens.at("32") && !tokens.at("64")) tokens.fail_expecting("an address size of 32 or 64");
  return text::parse_count(tokens, "an address size");
}

void parse_alias(const Reader& reader) {
  Function& alias = reader.module.functions[text::parse_device_function_name(reader)];
  if (alias.is_defined || alias.alias_of) {
    reader.tokens.reject(reader.tokens.previous().span,
                         fmt::format("{} is already defined, so it cannot be an alias", alias.name));
  }
  reader.tokens.expect(",");
  alias.alias_of = text::parse_device_function_name(reader);
  reader.tokens.expect(";");
}

void check_aliases(const Reader& reader) {
  for (const Function& function : reader.module.functions) {
    if (!function.alias_of) continue;
    const Function& target = reader.module.functions[*function.alias_of];
    if (!target.is_defined) {
      reader.tokens.reject(function.span, fmt::format("{} is an alias of {}, which has no body in this module",
                                                      function.name, target.name));
    }
  }
}

void parse_function_or_variable(const Reader& reader) {
  Lexer& tokens = reader.tokens;
  const Linkage linkage = text::parse_linkage(tokens);
  if (tokens.at(".entry") || tokens.at(".func")) {
    text::parse_function(reader, linkage);
  } else if (text::at_declaration(tokens)) {
    text::parse_declaration(reader, linkage);
  } else {
    tokens.fail_expecting(
        "a kernel, a function, a variable or a directive",
        support::did_you_mean(tokens.peek().text,
                              {".version", ".target", ".address_size", ".entry", ".func", ".visible", ".extern",
                               ".weak", ".global", ".const", ".shared", ".file", ".section", ".pragma", ".alias"}));
  }
}

void parse_directive(const Reader& reader) {
  Lexer& tokens = reader.tokens;
  Module& module = reader.module;
  if ((tokens.at(".version") && module.version) || (tokens.at(".address_size") && module.address_size)) {
    tokens.reject(tokens.peek().span, fmt::format("a module has only one {}", tokens.peek().text),
                  "if this file is several modules joined together, save each by itself");
  }
  if (tokens.accept(".version")) {
    module.version = parse_version(tokens);
  } else if (tokens.accept(".target")) {
    if (!module.target) module.target = Target{};
    parse_target(tokens, *module.target);
  } else if (tokens.accept(".address_size")) {
    module.address_size = parse_address_size(tokens);
  } else if (tokens.accept(".pragma")) {
    text::parse_pragma(tokens, module.pragmas);
  } else if (tokens.accept(".alias")) {
    parse_alias(reader);
  } else if (tokens.accept(".loc")) {
    // Outside a function it describes no instruction.
    text::parse_location(tokens);
  } else if (!text::accept_debug_directive(reader)) {
    parse_function_or_variable(reader);
  }
}

void warn_of_missing_header(const Reader& reader) {
  const Module& module = reader.module;
  if (module.version && module.target) return;
  const auto [major, minor] = module.effective_version();
  const std::string_view missing = module.version ? ".target" : module.target ? ".version" : ".version or .target";
  reader.warn(
      {}, fmt::format("the module has no {}, so it is read as PTX {}.{} for sm_{}", missing, major, minor, module.sm()),
      "ptxas needs both at the top of the file");
}

}  // namespace

Module parse(support::Source source) {
  support::make_plain(source, support::ErrorKind::syntax);
  text::reject_other_formats(source);
  Module module{.source = std::make_shared<const support::Source>(std::move(source))};
  Lexer tokens(*module.source);
  text::Scopes scopes(tokens, module);
  text::Expansion expansion;
  const Reader reader{tokens, module, scopes, expansion};
  while (!tokens.at(TokenKind::end)) parse_directive(reader);
  const bool declares_nothing = module.functions.empty() && module.variables.empty() && module.sections.empty();
  if (declares_nothing && !module.version && !module.target) {
    tokens.fail({}, "this file holds no PTX: it has no header, function or variable");
  }
  check_aliases(reader);
  scopes.check_module_names();
  warn_of_missing_header(reader);
  return module;
}

}  // namespace ptxemu::isa
