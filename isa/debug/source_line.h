// A line of the program that a module was compiled from.
#pragma once

#include <cstdint>
#include <string>

namespace ptxemu::isa {

struct SourceLine {
  std::string file;
  std::uint32_t line = 0;

  bool operator==(const SourceLine&) const = default;
};

}  // namespace ptxemu::isa
