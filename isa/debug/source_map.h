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

// The module must outlive it.
class SourceMap {
 public:
  explicit SourceMap(const Module& module);

  std::optional<SourceLine> line_of(FunctionId function, std::optional<std::uint32_t> instruction) const;
  std::optional<SourceLine> line_of(const DebugVariable& variable) const {
    return line_at(variable.file, variable.line);
  }

  // The variable that a register holds, is copied to, or was loaded from as a parameter.
  std::optional<std::string> variable_in(FunctionId function, const std::string& reg) const;
  // Those that lie in a PTX variable of the function, by offset.
  std::map<std::uint64_t, const DebugVariable*> variables_in(FunctionId function, const Variable& storage) const;

 private:
  std::optional<SourceLine> line_at(std::uint32_t file, std::uint32_t line) const;
  void name_sources_of_copies(FunctionId id);

  const Module& module_;
  // By function.
  std::vector<std::vector<DebugVariable>> variables_;
  std::vector<std::map<std::string, std::string>> names_;  // by register
};

}  // namespace ptxemu::isa
