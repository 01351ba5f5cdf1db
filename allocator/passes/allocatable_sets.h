// Computing the allocatable set at each operation: the registers that its cap allows and no pinned value takes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "allocator/ir/function.h"
#include "allocator/passes/pinning.h"

namespace ptxemu::allocator {

// The cap at some point of a function.
struct RegionCap {
  std::uint32_t registers = 0;
  std::uint32_t line = 0;  // of the setmaxnreg that gave it, if one did

  auto operator<=>(const RegionCap&) const = default;
};

using RegionCaps = std::vector<isa::BlockFacts<RegionCap>>;  // by block

// The least cap with which one point of a function can be allocated. It is enough for both algorithms.
struct CapRequirement {
  std::uint32_t registers = 0;
  std::optional<std::uint32_t> instruction;
  std::uint32_t pinned = 0;
  RegionCap limit;
};

struct CapRequirements {
  std::uint32_t least_cap = 0;
  std::optional<CapRequirement> unmet;  // the greatest that exceeds its cap
};

// Gives the function its allocatable sets, and inserts an operation wherever the set changes. The sets are valid only
// if no requirement is unmet.
CapRequirements add_allocatable_sets(ir::Function& function, const PinnedRegisters& pins, const RegionCaps& limits);

struct SharedBase {
  RegisterNumber reg = 0;
  std::vector<AllocatableSet> allocatable_sets;  // with that register reserved
};

// Finds the highest register that the whole function can spare, to hold the address of its shared spill slots.
std::optional<SharedBase> reserve_shared_base(const ir::Function& function);

}  // namespace ptxemu::allocator
