// Making origins, and converting them to and from their comments.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "isa/module.h"

namespace ptxemu::isa {

// The origin that quotes `instruction`, as standing on `line` of the input.
std::shared_ptr<const Origin> origin_quoting(const Module& module, const Function& function,
                                             const Instruction& instruction, std::uint32_t line);
// The origin of code that the allocator added for the named values. With no name, the value is the address of the
// thread's shared spill slots. `kind` is not `instruction`.
std::shared_ptr<const Origin> origin_of_added_code(Origin::Kind kind, std::uint32_t line,
                                                   std::vector<std::string> names);

// The comment without its slashes: "41: add.s32 %r47, %r3, 1".
std::string print_origin(const Origin& origin);
// Null unless the comment begins with a line number and a colon. Any text may follow those.
std::shared_ptr<const Origin> parse_origin(std::string_view comment);

}  // namespace ptxemu::isa
