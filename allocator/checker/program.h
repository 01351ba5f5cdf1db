// An allocated function, reduced to operations on values and locations.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "allocator/checker/locations.h"
#include "allocator/ir/assignment_record.h"

namespace ptxemu::allocator::checker {

// A register of the code before assignment, or the number after the last: the address of the thread's shared slots.
using Value = isa::RegisterId;

// The location must hold the value.
struct Read {
  Value value = 0;
  LocationId location = 0;
  std::uint32_t instruction = 0;
  std::optional<isa::RegisterId> reg;  // none if the location is a rematerializable result
};

// The value is redefined, and only this location holds it.
struct Write {
  Value value = 0;
  LocationId location = 0;
};

struct Rename {
  std::span<const Alias> aliases;
};

struct Overwrite {
  LocationId location = 0;
};

struct Clobber {
  std::span<const LocationId> overwritten;
};

struct CopyLocation {
  LocationId to = 0;
  LocationId from = 0;
};

struct Swap {
  LocationId a = 0;
  LocationId b = 0;
};

// A move between a pair and the two registers that it consists of. No bit of the register file changes.
struct Repack {
  LocationId pair = 0;
  LocationId low = 0;
  LocationId high = 0;
  bool splits = false;
};

using CheckerOp = std::variant<Read, Write, Rename, Overwrite, Clobber, CopyLocation, Swap, Repack>;

struct CheckerProgram {
  std::vector<std::vector<CheckerOp>> blocks;  // indexed like the record's
  LocationTable locations;
  Value shared_base = 0;
  // The locations that each callee overwrites. Each Clobber points into this.
  std::map<std::optional<isa::FunctionId>, std::vector<LocationId>> overwritten;
};

}  // namespace ptxemu::allocator::checker
