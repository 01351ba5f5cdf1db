// Where generated pointers point.
#pragma once

#include <cstdint>

#include "memory/generic_addresses.h"

namespace ptxemu::verify {

// Each pointer that the host passes lies in the middle of its own region, so that no likely index reaches another
// region.
class GeneratedAddresses {
 public:
  // Every pointer is a multiple of this.
  static constexpr std::uint64_t spacing = 1 << 16;

  explicit constexpr GeneratedAddresses(memory::AddressWidth width)
      : generic_(width),
        wide_(width == memory::AddressWidth::wide),
        region_size_(std::uint64_t{1} << (wide_ ? 36 : 25)) {}

  constexpr bool is_wide() const { return wide_; }
  constexpr bool fits_pointer(std::uint32_t size) const { return size == 8 || (size == 4 && !wide_); }

  constexpr std::uint64_t passed(std::uint64_t number) const {
    return wide_ ? 0x2000'0000'0000 + number % 1024 * region_size_ : 0x2000'0000 + number % 64 * region_size_;
  }
  // The address for a pointer that the kernel loads from memory.
  constexpr std::uint64_t loaded(std::uint64_t hash) const {
    return wide_ ? 0x7000'0000'0000 + hash % (1 << 19) * spacing : 0xb000'0000 + hash % (1 << 13) * spacing;
  }
  // The middle of the region that holds an address.
  constexpr std::uint64_t region_of(std::uint64_t address) const {
    return (address + region_size_ / 2) & ~(region_size_ - 1);
  }

  // Memory is not generated near null, in an address window, or near variables and pinned buffers, whose bounds stay
  // exact.
  constexpr bool can_be_generated(std::uint64_t address) const {
    const std::uint64_t start = generic_.first_buffer() - spacing;
    const bool near_allocations = address >= start && address < start + (wide_ ? region_size_ : 0x1000'0000);
    const bool near_windows =
        address >= generic_.first_window() - spacing && address >> 32 <= generic_.first_window() >> 32;
    return address >= 4096 && address >> (wide_ ? 48 : 32) == 0 && !near_allocations && !near_windows;
  }

 private:
  memory::GenericAddresses generic_;
  bool wide_;
  std::uint64_t region_size_;
};

}  // namespace ptxemu::verify
