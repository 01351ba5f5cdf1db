// The variables of the source program, from the DWARF that a -G build carries.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isa/debug_section.h"

namespace ptxemu::isa {

struct DebugVariable {
  struct Address {
    std::string symbol;  // a PTX variable or parameter
    std::uint64_t offset = 0;
  };

  std::string name;
  // Where it is declared: the number of a .file, and a line. 0 where unknown.
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  std::string function_label;          // the label at which its function begins
  std::vector<std::string> registers;  // all that hold it at some time
  std::optional<Address> address;
};

// Reads versions 2 to 4. Debug information only adds to a report, so malformed data ends the reading without an error.
std::vector<DebugVariable> debug_variables(std::span<const DebugSection> sections);

}  // namespace ptxemu::isa
