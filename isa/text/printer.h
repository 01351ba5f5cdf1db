// From a module to text that parses back to the same module.
#pragma once

#include <string>

#include "isa/module.h"

namespace ptxemu::isa {

std::string print(const Module& module);
// One instruction with its guard, but no semicolon or comment: "@%p1 add.s32 %r47, %r3, 1".
std::string print(const Module& module, const Function& function, const Instruction& instruction);

}  // namespace ptxemu::isa
