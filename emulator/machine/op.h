// A decoded operation. An instruction becomes one, or a few.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <new>
#include <type_traits>
#include <vector>

#include "emulator/machine/lanes.h"
#include "emulator/machine/register_file.h"

namespace ptxemu::isa {
struct Instruction;
}

namespace ptxemu::emulator {

class BlockState;
struct Op;

// Runs an op for some lanes, at least one, of a block. It writes no other lane, and since allocated code overlaps
// registers freely, it reads all of a warp's sources before it writes any result.
using Handler = void (*)(const Op& op, BlockState& block, const LaneSet& lanes);

// Gives a host's copy of a handler that may stand in for an op's own: see Op::general.
using FastPath = Handler (*)(HostTarget host);

using Slots = std::vector<Slot>;

// A small struct of the handler's own choosing, fixed at decoding.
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

struct Op {
  Handler handler = nullptr;
  // The same, unless the handler is a shortcut for some values of the sources. Then it falls back on this one.
  Handler slow_path = nullptr;
  // The state_offset of the first results and sources, which saves the commonest handlers some steps.
  std::array<std::uint32_t, 4> result_words{};
  std::array<std::uint32_t, 4> source_words{};
  // On an instruction's first op: its guard, which is read once for all of its `guarded_ops`.
  std::uint32_t guarded_ops = 0;
  Slot guard;

  Slots results;
  Slots sources;
  Settings settings;
  const isa::Instruction* instruction = nullptr;
};

}  // namespace ptxemu::emulator
