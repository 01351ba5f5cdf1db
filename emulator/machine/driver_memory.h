// The memory that a GPU's driver keeps for cooperative groups, which find it through special registers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <variant>

#include "emulator/machine/program.h"
#include "memory/generic_addresses.h"

namespace ptxemu::emulator {

// Tiles wider than a warp synchronise through reserved shared memory, and rely on it being zeroed. It lies above the
// block's own shared memory, so that it shifts no other address.
inline constexpr std::uint64_t reserved_shared_address = 1 << 19;
inline constexpr std::uint32_t reserved_shared_rows = 8;
inline constexpr std::uint64_t reserved_shared_size = reserved_shared_rows * sizeof(Row);

// A grid's barrier is the second word of its workspace, whose address is in %envreg1 (high) and %envreg2 (low).
inline constexpr std::uint64_t grid_workspace_size = 8;
// The workspace lies in the gap after the last buffer.
constexpr std::uint64_t grid_workspace_address(const memory::GenericAddresses& generic) {
  return generic.first_window() - 256;
}

// Whether a program reads any of the special registers from `first` to `last`.
inline bool reads_any(const Program& program, isa::Special first, isa::Special last) {
  return std::ranges::any_of(program.presets, [&](const Preset& preset) {
    const auto* special = std::get_if<isa::SpecialRegister>(&preset.value);
    return special != nullptr && special->which >= first && special->which <= last;
  });
}

}  // namespace ptxemu::emulator
