// The addresses of other blocks' shared memory. Each rank in the cluster has a window above the block's own memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace ptxemu::emulator {

inline constexpr std::uint32_t largest_cluster = 16;
inline constexpr std::uint64_t first_remote_address = 1 << 22;
inline constexpr std::uint64_t remote_window_size = 1 << 19;

// The rank whose window holds a shared address, or nothing if the address is in the block's own memory.
constexpr std::optional<std::uint32_t> remote_rank_of(std::uint64_t address) {
  const std::uint64_t rank = (address - first_remote_address) / remote_window_size;
  return rank <= largest_cluster ? std::optional(static_cast<std::uint32_t>(rank)) : std::nullopt;
}

// Translates a shared address to the address space of the block that owns the memory.
constexpr std::uint64_t owners_address(std::uint64_t address) {
  return remote_rank_of(address) ? address % remote_window_size : address;
}

// The address at which block `own_rank` sees the same location in block `rank`. All impossible ranks share one window.
constexpr std::uint64_t address_in_rank(std::uint64_t address, std::uint32_t rank, std::uint32_t own_rank) {
  if (rank == own_rank) return owners_address(address);
  return owners_address(address) + first_remote_address + std::min(rank, largest_cluster) * remote_window_size;
}

}  // namespace ptxemu::emulator
