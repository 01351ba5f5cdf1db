// An allocated function reduced to what it does with values and places.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "allocator/assignment_record.h"
#include "allocator/checker/places.h"

namespace ptxemu::allocator::checker {

// A register of the code before assignment, or the number after the last: the address of the thread's shared slots.
using Value = isa::RegisterId;

// The place must hold the value.
struct Read {
  Value value = 0;
  Place place = 0;
  std::uint32_t instruction = 0;
  std::optional<isa::RegisterId> reg;  // none if the place is a recipe
};

// The value changes, and only this place has it.
struct Write {
  Value value = 0;
  Place place = 0;
};

struct Rename {
  std::span<const Alias> aliases;
};

struct Overwrite {
  Place place = 0;
};

struct Call {
  std::span<const Place> overwritten;
};

struct Copy {
  Place to = 0;
  Place from = 0;
};

struct Swap {
  Place a = 0;
  Place b = 0;
};

// Between a pair and the two registers that it consists of. No bit of the register file changes.
struct Repack {
  Place pair = 0;
  Place low = 0;
  Place high = 0;
  bool splits = false;
};

using Step = std::variant<Read, Write, Rename, Overwrite, Call, Copy, Swap, Repack>;

struct Steps {
  std::vector<std::vector<Step>> blocks;  // beside the record's
  Places places;
  Value shared_base = 0;
  // What each Call points into, by callee.
  std::map<std::optional<isa::FunctionId>, std::vector<Place>> overwritten;
};

}  // namespace ptxemu::allocator::checker
