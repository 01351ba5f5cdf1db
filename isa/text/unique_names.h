// Lets a function's nested scopes be written as one.
#pragma once

#include <span>
#include <string_view>

#include "isa/module.h"

namespace ptxemu::isa::text {

// The first holder of a name keeps it, and later ones get a suffix: x, x$1, x$2. So does any name that would hide a
// special register, or one of the module's names that the function uses.
void make_names_unique(Function& function, std::span<const std::string_view> module_names);

}  // namespace ptxemu::isa::text
