// What a module itself keeps in local memory, and why.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allocator/analysis/local_arrays.h"
#include "isa/debug/source_line.h"
#include "isa/module.h"

namespace ptxemu::allocator {

// A .local variable, or one of the objects that a compiler has packed into it.
struct LocalVariable {
  std::string function;
  std::string array;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;  // up to the next object
  std::uint32_t line = 0;   // of the array's declaration
  // A -G build gives both. With line information alone, `source` is where the object is first used.
  std::optional<std::string> variable;
  std::optional<isa::SourceLine> source;

  LocalArray::Use use = LocalArray::Use::promotable;
  // The first instruction that uses it in that way; none if it is promotable.
  std::optional<std::uint32_t> cause_line;
  std::optional<isa::SourceLine> cause_source;
};

// Spill arrays are left out.
std::vector<LocalVariable> local_variables_of(const isa::Module& module);

// "needless", "irregular", "indexed" or "escapes".
std::string_view cause_of(const LocalVariable& variable);

}  // namespace ptxemu::allocator
