// Joins several modules into one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/module.h"
#include "support/diagnostic.h"

namespace ptxemu::isa {

// What becomes of a .visible name that an earlier module defines too.
enum class SecondDefinition : std::uint8_t {
  refuse,
  rename,  // for modules that were never meant to be linked
};

// One validated module, whose text is called `file`, with all of `sources` and what they need of `libraries`. A library
// is not parsed unless it mentions a name that they lack.
//
// A .visible definition beats a .common one, of which the largest wins, and that beats the first .weak one. A file's
// own name that clashes gets a suffix, as in "table$part2". What nothing defines stays .extern. Line information is
// kept, but DWARF only if there is nothing to join. Throws support::Error.
Module link(std::string file, std::vector<support::Source> sources, std::vector<support::Source> libraries = {},
            SecondDefinition second = SecondDefinition::refuse);

// What a module uses but does not define, apart from what the driver provides.
std::vector<std::string> undefined_names(const Module& module);

}  // namespace ptxemu::isa
