// Literals and constant expressions, which are folded as they are read.
#pragma once

#include <cstdint>
#include <string_view>

#include "isa/instruction.h"
#include "isa/text/lexer.h"

namespace ptxemu::isa::text {

// Whether a token is a name that something must declare, which WARP_SZ is not.
bool is_declared_name(const Token& token);

Immediate parse_constant(Lexer& tokens);
// In these, `what` names the number for an error: "an alignment".
std::uint64_t parse_integer(Lexer& tokens, std::string_view what);
// Reads a single literal and not an expression, since an operator may follow it, as in %r<4>.
std::uint32_t parse_count(Lexer& tokens, std::string_view what);
// The "+4", "+-4" or "-4" after a name; 0 if there is none.
std::int64_t parse_offset(Lexer& tokens);

}  // namespace ptxemu::isa::text
