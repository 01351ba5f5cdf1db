// The generic address space: global memory, with a window onto each of the other spaces.
#pragma once

#include <cstdint>

#include "isa/module.h"
#include "isa/types.h"

namespace ptxemu::memory {

// Narrow addresses fit 32 bits. Wide ones never do, so that a kernel that truncates a pointer faults.
enum class AddressWidth : std::uint8_t { narrow, wide };

// A module that does not promise 64-bit pointers may use either kind.
inline AddressWidth address_width_of(const isa::Module& module) {
  return module.address_size == 64 ? AddressWidth::wide : AddressWidth::narrow;
}

// Functions have addresses too, which fit 32 bits and are never mapped.
inline constexpr std::uint64_t first_function_address = 0xfa00'0000;
inline constexpr std::uint64_t function_address_step = 16;
constexpr std::uint64_t address_of_function(isa::FunctionId function) {
  return first_function_address + function * function_address_step;
}

struct SpaceAddress {
  isa::Space space = isa::Space::global;
  std::uint64_t address = 0;
};

class GenericAddresses {
 public:
  static constexpr std::uint64_t window_size = 1 << 24;

  explicit constexpr GenericAddresses(AddressWidth width)
      : first_buffer_(width == AddressWidth::wide ? 0x200'0000'0000 : 0x10'0000),
        first_window_(width == AddressWidth::wide ? 0x1000'f000'0000 : 0xf000'0000) {}

  // Global memory is allocated between these two.
  constexpr std::uint64_t first_buffer() const { return first_buffer_; }
  constexpr std::uint64_t first_window() const { return first_window_; }
  constexpr std::uint64_t end_of_windows() const { return window_of(isa::Space::param) + window_size; }
  // The malloc heap follows the windows.
  constexpr std::uint64_t heap() const { return end_of_windows(); }

  // The generic address of a space's address 0.
  constexpr std::uint64_t window_of(isa::Space space) const {
    if (space < isa::Space::constant) return 0;
    return first_window_ + (static_cast<int>(space) - static_cast<int>(isa::Space::constant)) * window_size;
  }

  constexpr SpaceAddress resolve(std::uint64_t generic) const {
    if (generic < first_window_ || generic >= end_of_windows()) return {isa::Space::global, generic};
    const std::uint64_t offset = generic - first_window_;
    return {static_cast<isa::Space>(static_cast<int>(isa::Space::constant) + offset / window_size),
            offset % window_size};
  }

 private:
  std::uint64_t first_buffer_;
  std::uint64_t first_window_;
};

}  // namespace ptxemu::memory
