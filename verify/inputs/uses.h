// What a kernel does with its parameters and with what it loads, as far as its text shows. It is a guess: a wrong one
// costs coverage, but never a verdict.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "isa/module.h"

namespace ptxemu::verify {

// Of a value of up to 8 bytes.
struct Use {
  enum class Kind : std::uint8_t {
    opaque,  // only moved, or taken apart as bits
    integer,
    index,  // an integer that goes into an address
    real,
    pointer,
  };

  Kind kind = Kind::opaque;
  // Two reals in one word have a use of the size of one.
  isa::Type type = isa::Type::b32;
  // An atomic or a strong load reads it, so it may be a lock or a counter.
  bool signal = false;
  // Constants that it is compared with.
  std::vector<std::uint64_t> landmarks;

  std::uint32_t size() const { return isa::bytes_of(type); }
};

struct Field {
  std::uint64_t offset = 0;
  Use use;
};

// What a host fills in: a kernel's parameter, or a .const or .global variable with no initialiser.
struct Input {
  const isa::Variable* variable = nullptr;
  // What is read at offsets that the text gives, in their order. They do not overlap.
  std::vector<Field> fields;
  // Each element of what is left.
  Use rest;
};

struct KernelUses {
  std::vector<Input> parameters;
  std::vector<Input> variables;
  // For an instruction that may read global memory: its elements, which repeat if an access is longer.
  std::unordered_map<const isa::Instruction*, std::vector<Use>> loads;
  // For one that may write it: the type of what it writes.
  std::unordered_map<const isa::Instruction*, isa::Type> stores;

  // The integer constants that anything is compared with.
  std::vector<std::uint64_t> landmarks;
  // For x, y and z: whether it reads %tid and %ctaid, and the constants that it multiplies %ctaid by.
  std::array<bool, 3> thread_axes{};
  std::array<bool, 3> block_axes{};
  std::array<std::vector<std::uint32_t>, 3> tile_extents;
  bool dynamic_shared = false;
  bool clusters = false;
};

KernelUses uses_of(const isa::Module& module, isa::FunctionId kernel);

}  // namespace ptxemu::verify
