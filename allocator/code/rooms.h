// Working out the part of the register file that each operation has: what its cap allows and no pinned value takes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "allocator/code/code.h"
#include "allocator/code/pinning.h"

namespace ptxemu::allocator {

// The cap at some point of a function.
struct Limit {
  std::uint32_t registers = 0;
  std::uint32_t line = 0;  // of the setmaxnreg that gave it, if one did

  auto operator<=>(const Limit&) const = default;
};

using Limits = std::vector<isa::Along<Limit>>;  // by block

// The least cap with which some point can be allocated. Both algorithms manage with it.
struct Need {
  std::uint32_t registers = 0;
  std::optional<std::uint32_t> instruction;
  std::uint32_t pinned = 0;
  Limit limit;
};

struct Needs {
  std::uint32_t least_cap = 0;
  std::optional<Need> unmet;  // the greatest
};

// Gives the code its rooms, and an operation wherever they change. They are of use only if no need is unmet.
Needs add_rooms(Code& code, const Pins& pins, const Limits& limits);

struct SetAside {
  Place place = 0;
  std::vector<Room> rooms;  // without it
};

// The highest register that the whole function can do without.
std::optional<SetAside> set_a_register_aside(const Code& code);

}  // namespace ptxemu::allocator
