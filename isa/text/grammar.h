// The parts of the parser, a file each, and the state that they share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "isa/module.h"
#include "isa/text/lexer.h"
#include "isa/text/scopes.h"
#include "support/diagnostic.h"

namespace ptxemu::isa::text {

// Counts the names and zeros that the text implies without spelling them out. Unless they were limited, a few lines
// could ask for any amount of memory.
struct Expansion {
  std::uint64_t name_characters = 0;
  std::uint64_t zeros = 0;
};

// Each function below reads one construct, which begins at the next token.
struct Reader {
  Lexer& tokens;
  Module& module;
  Scopes& scopes;
  Expansion& expansion;

  void warn(support::Span where, std::string message, std::string hint) const {
    module.warnings.push_back(
        module.source->diagnose(support::ErrorKind::invalid_ptx, where, std::move(message), std::move(hint)));
  }
  // For what is read here, although ptxas refuses it. The first is enough.
  void object(support::Span where, const std::string& what, std::string hint) const {
    if (!module.objections.empty()) return;
    module.objections.push_back(
        module.source->diagnose(support::ErrorKind::invalid_ptx, where, "ptxas refuses " + what, std::move(hint)));
  }
};

// variables.cpp

bool at_declaration(const Lexer& tokens);
// Returns internal linkage if there is no such directive.
Linkage parse_linkage(Lexer& tokens);
// From the state space to the semicolon. Adds registers and variables to the innermost scope.
void parse_declaration(const Reader& reader, Linkage linkage);
struct FormalParameter {
  Token name;
  Variable variable;  // which may be in the .reg space
};
// Reads the list with its parentheses; empty if there are none.
std::vector<FormalParameter> parse_parameter_list(Lexer& tokens);
// The names that a "<N>" after `prefix` stands for; nothing if there is no "<".
std::optional<std::vector<Token>> parse_numbered_names(const Reader& reader, const Token& prefix);
// What follows ".attribute".
void parse_attributes(Lexer& tokens, Attributes& attributes);
Symbol add_variable(const Reader& reader, const Token& name, Variable variable);

// initializers.cpp

// What follows "=". Sizes an array that was declared with "[]".
void parse_initializer(const Reader& reader, Variable& variable);

// functions.cpp

// From .entry or .func to the end of the body, if there is one.
void parse_function(const Reader& reader, Linkage linkage);
FunctionId parse_device_function_name(const Reader& reader);
// What follows ".pragma".
void parse_pragma(Lexer& tokens, std::vector<std::string>& pragmas);

// instructions.cpp

// With these opcodes, array[3] stands for the element's address; with the rest, for the memory there.
bool takes_address_as_value(std::string_view opcode);
// From the guard to the semicolon.
Instruction parse_instruction(const Reader& reader);

// debug_directives.cpp

// Reads .file, .section or @@DWARF into the module, if one is next.
bool accept_debug_directive(const Reader& reader);
// What follows ".loc".
SourceLocation parse_location(Lexer& tokens);

}  // namespace ptxemu::isa::text
