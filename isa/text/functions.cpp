// Parses kernels and device functions: their signatures, directives and bodies.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "isa/allocated_form.h"
#include "isa/numbered_name.h"
#include "isa/text/constants.h"
#include "isa/text/grammar.h"
#include "isa/text/operand_sums.h"
#include "isa/text/origins.h"
#include "support/spelling.h"

namespace ptxemu::isa::text {
namespace {

// This is ptxas's limit too.
constexpr std::uint64_t most_parameter_bytes = 32'764;

template <class T>
std::uint32_t next_index(const std::vector<T>& list) {
  return static_cast<std::uint32_t>(list.size());
}

std::uint32_t parse_positive(Lexer& tokens, std::string_view what) {
  const std::uint32_t count = parse_count(tokens, what);
  if (count == 0) tokens.reject(tokens.previous().span, fmt::format("{} cannot be 0", what));
  return count;
}

Dim3 parse_extents(Lexer& tokens) {
  Dim3 extents{.x = parse_positive(tokens, "an extent")};
  if (tokens.accept(",")) extents.y = parse_positive(tokens, "an extent");
  if (tokens.accept(",")) extents.z = parse_positive(tokens, "an extent");
  return extents;
}

bool accept_tuning_directive(Lexer& tokens, Tuning& tuning) {
  if (tokens.accept(".maxnreg")) {
    tuning.maxnreg = parse_positive(tokens, "a count of registers");
  } else if (tokens.accept(".maxntid")) {
    tuning.maxntid = parse_extents(tokens);
  } else if (tokens.accept(".reqntid")) {
    tuning.reqntid = parse_extents(tokens);
  } else if (tokens.accept(".minnctapersm") || tokens.accept(".maxnctapersm")) {
    tuning.minnctapersm = parse_count(tokens, "a count of blocks");
  } else if (tokens.accept(".reqnctapercluster")) {
    tuning.reqnctapercluster = parse_extents(tokens);
  } else if (tokens.accept(".maxclusterrank")) {
    tuning.maxclusterrank = parse_count(tokens, "a count of blocks");
  } else if (tokens.accept(".explicitcluster")) {
    tuning.explicitcluster = true;
  } else if (tokens.accept(".blocksareclusters")) {
    tuning.blocksareclusters = true;
  } else {
    return false;
  }
  return true;
}

// `callee` is a Function or a Prototype.
bool accept_calling_directive(Lexer& tokens, auto& callee) {
  if (tokens.accept(".noreturn")) {
    callee.no_return = true;
  } else if (tokens.accept(".abi_preserve")) {
    callee.preserved.data = parse_count(tokens, "a count of registers");
  } else if (tokens.accept(".abi_preserve_control")) {
    callee.preserved.control = parse_count(tokens, "a count of registers");
  } else {
    return false;
  }
  return true;
}

void parse_function_directives(const Reader& reader, Function& function) {
  Lexer& tokens = reader.tokens;
  while (true) {
    if (tokens.at(".maxnctapersm") && reader.module.effective_version() >= Version{2, 1})
      reader.object(tokens.peek().span, ".maxnctapersm since PTX 2.1", "write .minnctapersm");
    if (tokens.accept(".pragma")) {
      parse_pragma(tokens, function.pragmas);
    } else if (!accept_tuning_directive(tokens, function.tuning) && !accept_calling_directive(tokens, function)) {
      return;
    }
  }
}

std::vector<Parameter> declare_parameters(const Reader& reader) {
  std::vector<Parameter> parameters;
  for (auto& [name, variable] : parse_parameter_list(reader.tokens)) {
    if (variable.space == Space::param) {
      parameters.push_back({Space::param, add_variable(reader, name, std::move(variable)).index});
      continue;
    }
    if (reader.scopes.function()->is_kernel) reader.tokens.reject(name.span, "a kernel's parameters must be in .param");
    const RegisterName reg = reader.scopes.declare({name, variable.type, variable.vector_size});
    for (std::uint32_t component = 0; component < variable.vector_size; ++component) {
      parameters.push_back({Space::reg, reader.scopes.mention(reg, component)});
    }
  }
  return parameters;
}

std::vector<Variable> parse_prototype_parameters(Lexer& tokens) {
  std::vector<Variable> variables;
  for (FormalParameter& parameter : parse_parameter_list(tokens)) {
    Variable& variable = parameter.variable;
    variable.name = "_";
    const std::uint32_t scalars = variable.space == Space::reg ? std::exchange(variable.vector_size, 1) : 1;
    variables.insert(variables.end(), scalars, variable);
  }
  return variables;
}

class BodyParser {
 public:
  explicit BodyParser(const Reader& reader)
      : reader_(reader), tokens_(reader.tokens), scopes_(reader.scopes), function_(*reader.scopes.function()) {}

  void parse() {
    tokens_.expect("{");
    while (!tokens_.at("}") || scopes_.in_nested_block()) parse_statement();
    tokens_.take();
    function_.final_pragmas = std::move(pragmas_);
  }

 private:
  void parse_statement() {
    if (tokens_.at(TokenKind::name) && tokens_.peek_second().text == ":") {
      parse_labelled();
    } else if (tokens_.at(TokenKind::name) || tokens_.at("@")) {
      add_instruction();
    } else if (tokens_.at("{")) {
      scopes_.open(tokens_.take().span);
    } else if (tokens_.accept("}")) {
      scopes_.close();
    } else if (tokens_.accept(".loc")) {
      function_.locations.push_back(parse_location(tokens_));
    } else if (tokens_.accept(".pragma")) {
      parse_pragma(tokens_, pragmas_);
    } else if (at_declaration(tokens_)) {
      const Linkage linkage = parse_linkage(tokens_);
      if (tokens_.at(".entry") || tokens_.at(".func")) fail_at_statement();
      if (linkage != Linkage::internal)
        reader_.object(tokens_.previous().span, "this linkage in a function", "declare the variable outside it");
      parse_declaration(reader_, linkage);
    } else if (!accept_debug_directive(reader_)) {
      fail_at_statement();
    }
  }

  [[noreturn]] void fail_at_statement() const {
    if (tokens_.at(TokenKind::end) || tokens_.at(".entry") || tokens_.at(".func")) {
      tokens_.fail_expecting(fmt::format("'}}' to close the body of {}", function_.name));
    }
    tokens_.fail_expecting("an instruction, a label or a declaration",
                           support::did_you_mean(tokens_.peek().text, {".reg", ".local", ".shared", ".param", ".const",
                                                                       ".global", ".loc", ".pragma"}));
  }

  void add_instruction() {
    Instruction instruction = parse_instruction(reader_);
    instruction.pragmas = std::exchange(pragmas_, {});
    if (!function_.locations.empty()) instruction.location = next_index(function_.locations) - 1;
    if (function_.allocated_registers) {
      instruction.origin = parse_origin(tokens_.trailing_comment());
    } else {
      compute_sums_first(instruction, function_);
    }
    function_.body.push_back(std::move(instruction));
  }

  void parse_labelled() {
    const Token name = tokens_.take();
    tokens_.take();
    if (tokens_.accept(".branchtargets")) {
      add(name, Symbol::Kind::branch_table, function_.branch_tables, parse_branch_table());
    } else if (tokens_.accept(".calltargets")) {
      add(name, Symbol::Kind::call_targets, function_.call_targets, parse_call_targets());
    } else if (tokens_.accept(".callprototype")) {
      add(name, Symbol::Kind::prototype, function_.prototypes, parse_prototype());
    } else if (name.text.starts_with(allocated_label_prefix)) {
      mark_allocated(name);
    } else {
      add(name, Symbol::Kind::label, function_.labels, Label{.position = next_index(function_.body)});
    }
  }

  template <class Labelled>
  void add(const Token& name, Symbol::Kind kind, std::vector<Labelled>& list, Labelled item) {
    scopes_.declare(name, {kind, next_index(list)});
    item.name = name.text;
    list.push_back(std::move(item));
  }

  void mark_allocated(const Token& label) {
    const auto split = split_number(label.text);
    if (!split || split->prefix != allocated_label_prefix) {
      tokens_.reject(label.span, fmt::format("a count of registers must follow {}", allocated_label_prefix));
    }
    if (function_.allocated_registers || !function_.body.empty()) {
      tokens_.reject(label.span,
                     fmt::format("{} must stand once, before the function's first instruction", label.text));
    }
    function_.allocated_registers = split->number;
  }

  BranchTable parse_branch_table() {
    BranchTable table;
    do {
      const Token name = tokens_.expect(TokenKind::name, "a label");
      for (const Token& label : parse_numbered_names(reader_, name).value_or(std::vector{name})) {
        table.targets.push_back(scopes_.defer(label).index);
      }
    } while (tokens_.accept(","));
    if (table.targets.empty()) tokens_.reject(tokens_.previous().span, "a .branchtargets list cannot be empty");
    tokens_.expect(";");
    return table;
  }

  CallTargets parse_call_targets() {
    CallTargets targets;
    do {
      targets.functions.push_back(parse_device_function_name(reader_));
    } while (tokens_.accept(","));
    tokens_.expect(";");
    return targets;
  }

  Prototype parse_prototype() {
    Prototype prototype{.results = parse_prototype_parameters(tokens_)};
    tokens_.expect("_");
    prototype.parameters = parse_prototype_parameters(tokens_);
    while (accept_calling_directive(tokens_, prototype)) continue;
    tokens_.expect(";");
    return prototype;
  }

  const Reader& reader_;
  Lexer& tokens_;
  Scopes& scopes_;
  Function& function_;
  std::vector<std::string> pragmas_;  // since the last instruction
};

// Up to PTX 1.3, a kernel declares its parameters in its body.
void adopt_parameters_from_body(const Module& module, Function& function) {
  if (!function.is_kernel || module.version >= Version{1, 4}) return;
  for (std::uint32_t index = 0; index < function.variables.size(); ++index) {
    if (function.variables[index].space == Space::param) function.parameters.push_back({Space::param, index});
  }
}

void check_parameter_space(const Lexer& tokens, const Function& kernel) {
  std::uint64_t bytes = 0;
  for (const Parameter parameter : kernel.parameters) {
    const Variable& variable = kernel.variables[parameter.index];
    bytes = round_up(bytes, variable.alignment()) + variable.size();
  }
  if (bytes <= most_parameter_bytes) return;
  tokens.reject(kernel.span,
                fmt::format("the parameters of {} take {} bytes, but a kernel's may take {}", kernel.name, bytes,
                            most_parameter_bytes),
                "pass a pointer to the data");
}

// Gives the function its index in the module before its body is read, since that may call it.
FunctionId declare_function(const Reader& reader, const Token& name) {
  const auto earlier = reader.scopes.find_in_module(name.text);
  if (earlier && earlier->kind == Symbol::Kind::function) return earlier->index;
  const FunctionId id = next_index(reader.module.functions);
  reader.scopes.declare(name, {Symbol::Kind::function, id});
  reader.module.functions.push_back(*reader.scopes.function());
  return id;
}

// Whether a module-level declaration comes next, so that the previous one merely lacks its optional semicolon.
bool at_next_declaration(const Lexer& tokens) {
  return at_declaration(tokens) || tokens.at(TokenKind::end) ||
         std::ranges::any_of(std::array{".func", ".entry", ".file", ".section", ".alias", "@@DWARF"},
                             [&](std::string_view word) { return tokens.peek().text.starts_with(word); });
}

bool have_same_signature(const Function& a, const Function& b) {
  const auto shape_in = [](const Function& function) {
    return [&function](Parameter parameter) {
      const bool in_register = parameter.space == Space::reg;
      return std::pair(in_register, in_register ? std::uint64_t{bytes_of(function.registers[parameter.index].type)}
                                                : function.variables[parameter.index].size());
    };
  };
  return a.is_kernel == b.is_kernel && std::ranges::equal(a.results, b.results, {}, shape_in(a), shape_in(b)) &&
         std::ranges::equal(a.parameters, b.parameters, {}, shape_in(a), shape_in(b));
}

void check_against_earlier(const Lexer& tokens, const Function& earlier, const Function& later) {
  const auto reject = [&](std::string_view problem) {
    tokens.reject(later.span, fmt::format("{} {}", later.name, problem), fmt::format("see line {}", earlier.span.line));
  };
  if (earlier.is_defined && later.is_defined) reject("is defined twice");
  if (earlier.alias_of && later.is_defined) reject("is an alias, so it cannot have a body");
  if (!have_same_signature(earlier, later)) reject("does not match its earlier declaration");
}

}  // namespace

void parse_function(const Reader& reader, Linkage linkage) {
  Lexer& tokens = reader.tokens;
  Function function{.is_kernel = tokens.take().text == ".entry", .linkage = linkage};
  reader.scopes.enter(function);
  if (tokens.accept(".attribute")) parse_attributes(tokens, function.attributes);
  if (!function.is_kernel) function.results = declare_parameters(reader);
  const Token name = tokens.expect(TokenKind::name, function.is_kernel ? "the kernel's name" : "the function's name");
  function.name = name.text;
  function.span = name.span;
  const bool has_parameter_list = tokens.at("(");
  function.parameters = declare_parameters(reader);
  parse_function_directives(reader, function);
  const FunctionId id = declare_function(reader, name);

  function.is_defined = tokens.at("{");
  check_against_earlier(tokens, reader.module.functions[id], function);
  if (function.is_defined) {
    BodyParser(reader).parse();
    if (!has_parameter_list) adopt_parameters_from_body(reader.module, function);
    if (function.is_kernel) check_parameter_space(tokens, function);
  } else if (!tokens.accept(";") && !at_next_declaration(tokens)) {
    tokens.fail_expecting(
        "'{' or ';'", support::did_you_mean(tokens.peek().text,
                                            {".maxnreg", ".maxntid", ".reqntid", ".minnctapersm", ".reqnctapercluster",
                                             ".maxclusterrank", ".explicitcluster", ".noreturn"}));
  }
  reader.scopes.leave();
  Function& entry = reader.module.functions[id];
  if (!entry.is_defined && !entry.alias_of) entry = std::move(function);
}

FunctionId parse_device_function_name(const Reader& reader) {
  const Token name = reader.tokens.expect(TokenKind::name, "a function's name");
  const Symbol symbol = reader.scopes.symbol_named(name);
  if (symbol.kind != Symbol::Kind::function || reader.module.functions[symbol.index].is_kernel) {
    reader.tokens.reject(name.span, fmt::format("{} is not a .func", name.text));
  }
  return symbol.index;
}

void parse_pragma(Lexer& tokens, std::vector<std::string>& pragmas) {
  do {
    pragmas.push_back(tokens.expect_string("a pragma in quotes"));
  } while (tokens.accept(","));
  tokens.expect(";");
}

}  // namespace ptxemu::isa::text
