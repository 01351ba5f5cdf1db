// Why each of a function's .local variables has to be in memory, if it has.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "isa/module.h"

namespace ptxemu::allocator {

struct LocalArray {
  // These are ordered from the least restrictive to the most. An array's most restrictive use is the one reported.
  enum class Use : std::uint8_t {
    promotable,  // only loaded and stored, at constant offsets: registers could hold it
    irregular,   // the same, but out of bounds, misaligned, volatile, or in pieces of different sizes
    indexed,     // at an offset that is known only at run time
    escapes,     // its address is stored, passed on or computed with
  };

  struct FixedAccess {
    std::uint32_t instruction = 0;
    std::uint64_t offset = 0;
  };

  // A piece that one register could hold.
  struct Element {
    std::uint64_t offset = 0;
    std::uint32_t bytes = 0;
  };

  std::uint32_t variable = 0;  // into Function::variables
  Use use = Use::promotable;
  std::optional<std::uint32_t> cause;  // the first instruction that uses it in that way
  std::vector<FixedAccess> accesses;   // the ld and st instructions whose offset is constant
  std::vector<Element> elements;       // in order, if it is promotable
};

// Returns the arrays in declaration order. Compilers put all of a function's arrays in one, such as __local_depot0.
std::vector<LocalArray> local_arrays_of(const isa::Function& function);

}  // namespace ptxemu::allocator
