// What machine code expects of the driver: the start of constant bank 0, and where the state spaces lie.
#pragma once

#include <cstdint>
#include <span>

#include "isa/architecture.h"
#include "isa/special_registers.h"

namespace ptxemu::isa::sass {

// Code builds a generic address from a window's high word and an offset, so these are multiples of 2^32. They lie above
// the host's memory, and above that of generated launches.
inline constexpr std::uint64_t shared_window_base = 0xff00'0000'0000;
inline constexpr std::uint64_t local_window_base = 0xff01'0000'0000;

// A shared or local offset has this many bits. The byte above a shared one is the owner's rank in its cluster.
inline constexpr std::uint32_t offset_bits = 24;

// The banks lie in the state space of the kernel's parameters, which is just as constant.
constexpr std::uint32_t bank_address(std::uint32_t bank) { return (1U << 23) + 2 * bank * constant_bank_size; }

// From sm_90, the driver's own shared memory comes first.
constexpr std::uint32_t first_shared_address(std::uint32_t sm) { return sm >= 90 ? 1024 : 0; }

struct DriverConstant {
  enum class Kind : std::uint8_t {
    special,             // the special register
    special_reciprocal,  // 1 over it, as an f32
    zero,
    all_ones,
    stack_top,
    reserved_shared_size,
    // These take two words, like `special` if the register does.
    shared_window,
    local_window,
    bank0_address,
    bank3_address,
    parameters_address,
    descriptor,
  };

  std::uint32_t offset = 0;
  Kind kind = Kind::zero;
  SpecialRegister special;

  std::uint32_t size() const;
};

// The fields that ptxas is seen to read.
std::span<const DriverConstant> driver_constants(std::uint32_t sm);
// The offset in bank 0 at which they end, and the parameters begin.
constexpr std::uint32_t first_parameter_offset(std::uint32_t sm) {
  return sm >= 100 ? 0x380 : sm >= 90 ? 0x210 : 0x160;
}

}  // namespace ptxemu::isa::sass
