// From PTX back to the source program: its lines (-lineinfo or -G) and its variables (-G).
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "isa/debug/dwarf.h"
#include "isa/debug/source_line.h"
#include "isa/module.h"

namespace ptxemu::isa {

// The module must outlive the map.
class SourceMap {
 public:
  explicit SourceMap(const Module& module);

  std::optional<SourceLine> line_of(FunctionId function, std::optional<std::uint32_t> instruction) const;
  std::optional<SourceLine> line_of(const DebugVariable& variable) const {
    return line_at(variable.file, variable.line);
  }

  // The variable that a register holds, is copied to, or was loaded from as a parameter.
  std::optional<std::string> variable_in(FunctionId function, const std::string& reg) const;
  // The source variables that lie in a PTX variable of the function, by offset.
  std::map<std::uint64_t, const DebugVariable*> variables_in(FunctionId function, const Variable& storage) const;

 private:
  // A function's variables, as indices into `variables_`.
  struct Homes {
    std::map<std::string, std::size_t> by_register;
    std::map<std::string, std::map<std::uint64_t, std::size_t>> by_symbol;  // and then by offset
  };

  std::optional<SourceLine> line_at(std::uint32_t file, std::uint32_t line) const;
  void name_sources_of_copies(const Function& function, Homes& homes) const;

  const Module& module_;
  std::vector<DebugVariable> variables_;
  std::vector<Homes> homes_;  // by function
};

}  // namespace ptxemu::isa
