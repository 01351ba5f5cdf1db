// What a kernel does with its parameters and with what it loads, as far as its text shows. This is a heuristic: a wrong
// guess costs coverage, but never makes a verdict wrong.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "isa/instruction.h"
#include "isa/module.h"
#include "isa/types.h"

namespace ptxemu::verify {

// How a value of up to 8 bytes is used.
struct InferredUse {
  enum class Kind : std::uint8_t {
    opaque,  // only moved, or taken apart as bits
    integer,
    index,  // an integer that goes into an address
    real,
    pointer,
  };

  Kind kind = Kind::opaque;
  // For two floats packed in one word, this is the type of one.
  isa::Type type = isa::Type::b32;
  // An atomic or a strong load reads it, so it may be a lock or a counter.
  bool signal = false;
  // Constants that it is compared with.
  std::vector<std::uint64_t> landmarks;

  std::uint32_t size() const { return isa::bytes_of(type); }
};

struct InputField {
  std::uint64_t offset = 0;
  InferredUse use;
};

// What a host fills in: a kernel's parameter, or a .const or .global variable with no initialiser.
struct Input {
  const isa::Variable* variable = nullptr;
  // The parts that are read at constant offsets, sorted by offset. They do not overlap.
  std::vector<InputField> fields;
  // The use of each element outside the fields.
  InferredUse rest;
};

struct KernelUses {
  std::vector<Input> parameters;
  std::vector<Input> variables;
  // For each instruction that may read global memory: the uses of its elements, which repeat if an access is longer.
  std::unordered_map<const isa::Instruction*, std::vector<InferredUse>> loads;
  // For each instruction that may write global memory: the type that it writes.
  std::unordered_map<const isa::Instruction*, isa::Type> stores;

  // The integer constants that anything is compared with.
  std::vector<std::uint64_t> landmarks;
  // For x, y and z: whether the kernel reads %tid and %ctaid, and the constants that it multiplies %ctaid by.
  std::array<bool, 3> thread_axes{};
  std::array<bool, 3> block_axes{};
  std::array<std::vector<std::uint32_t>, 3> tile_extents;
  bool dynamic_shared = false;
  bool clusters = false;
};

KernelUses uses_of(const isa::Module& module, isa::FunctionId kernel);

}  // namespace ptxemu::verify
