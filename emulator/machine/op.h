// A decoded operation. Each instruction is decoded into one op, or a few.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <new>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "emulator/machine/lanes.h"
#include "emulator/machine/primitive.h"
#include "emulator/machine/register_file.h"
#include "isa/types.h"

namespace ptxemu::isa {
struct Instruction;
}

namespace ptxemu::emulator {

class BlockState;
struct Op;

// Runs an op for a non-empty set of a block's lanes, and writes no other lane. Allocated code overlaps registers
// freely, so a handler must read all of a warp's sources before it writes any result.
using Handler = void (*)(const Op& op, BlockState& block, const LaneSet& lanes);

// Returns a fast-path handler that is compiled for the given host. See Op::slow_path.
using FastPath = Handler (*)(HostTarget host);

using Slots = std::vector<Slot>;

// A small struct of constants for the handler, which chooses its type. The decoder fills it in.
class Settings {
 public:
  Settings() = default;
  template <class T>
    requires std::is_trivially_copyable_v<T>
  explicit Settings(const T& value) {
    static_assert(sizeof(T) <= sizeof(bytes_) && alignof(T) <= alignof(Settings));
    std::memcpy(bytes_.data(), &value, sizeof(T));
  }

  template <class T>
  const T& as() const {
    return *std::launder(reinterpret_cast<const T*>(bytes_.data()));
  }

 private:
  alignas(8) std::array<std::byte, 32> bytes_{};
};

// A pure function of one lane's values, for callers that have no register file. See lanewise.h.
struct LaneFunction {
  // Each value is in the low bits. A narrow result is extended to 32 bits, as in a register.
  using LaneValues = std::array<std::uint64_t, 4>;

  std::span<const isa::Type> sources;
  std::span<const isa::Type> results;
  LaneValues (*evaluate)(const Settings& settings, const LaneValues& sources) = nullptr;
};

// What an op does. With the op's settings, this determines its results.
struct Semantics {
  Primitive primitive;
  // The type of each element that a memory access moves, or of each half of a packed word.
  isa::Type element = isa::Type::b32;
  // The op works on each half of a word separately.
  bool packed = false;
  bool flushes_subnormals = false;
  // The op takes its rounding mode from its settings, instead of rounding to nearest.
  bool directed = false;
  // Set if the results depend only on the same lane's sources.
  const LaneFunction* function = nullptr;
};

// What a decoder chooses: a primitive, and the handler that runs it.
struct Operation {
  Operation(Primitive primitive, Handler runs, const LaneFunction* function = nullptr)
      : semantics{.primitive = primitive, .function = function}, handler(runs) {}

  Operation on(isa::Type element) && {
    semantics.element = element;
    return *this;
  }
  Operation with(bool Semantics::* trait) && {
    semantics.*trait = true;
    return *this;
  }

  Semantics semantics;
  Handler handler;
};

struct Op {
  Op(const Operation& operation, Slots outputs, Slots inputs, Settings given, const isa::Instruction* origin)
      : handler(operation.handler),
        slow_path(operation.handler),
        results(std::move(outputs)),
        sources(std::move(inputs)),
        settings(given),
        semantics(operation.semantics),
        instruction(origin) {}

  Handler handler;
  // Equal to `handler`, unless that is a fast path for certain source values, which falls back on this one.
  Handler slow_path;
  // The precomputed state_offset of the first results and sources, which saves work in the commonest handlers.
  std::array<std::uint32_t, 4> result_states{};
  std::array<std::uint32_t, 4> source_states{};
  // An instruction's first op holds its guard, which is read once for all `guarded_ops` ops.
  std::uint32_t guarded_ops = 0;
  Slot guard;
  std::uint32_t tally = 0;  // of the threads for which the guard holds

  Slots results;
  Slots sources;
  Settings settings;
  Semantics semantics;
  const isa::Instruction* instruction;  // null in the body of a system function
};

}  // namespace ptxemu::emulator
