// Where a function's spill slots lie in local and shared memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "allocator/ir/function.h"
#include "isa/architecture.h"

namespace ptxemu::allocator {

// The shared memory that a function may spill to. It is laid out in rows, each with one word for every thread, so
// that the lanes of a warp always reach 32 different banks.
struct SharedBudget {
  static constexpr std::uint64_t padding = 1024;

  std::uint32_t threads = 0;
  std::uint64_t bytes = 0;  // a multiple of `padding`

  std::uint64_t row_bytes() const { return isa::round_up(threads, isa::warp_size) * sizeof(std::uint32_t); }
  std::uint32_t rows() const { return threads == 0 ? 0 : static_cast<std::uint32_t>(bytes / row_bytes()); }
};

struct SpillFrame {
  struct Slot {
    bool shared = false;
    std::uint64_t offset = 0;
  };

  std::vector<Slot> slots;  // by value
  std::uint64_t local_bytes = 0;
  std::uint32_t local_alignment = 4;
  std::uint64_t shared_bytes = 0;
  std::uint64_t row_bytes = 0;

  // The register that holds the address of the thread's word in the first row.
  RegisterNumber shared_base = 0;
  // Where in local memory that address is kept, if a call clobbers the register.
  std::optional<std::uint64_t> saved_base;
};

// Slots that are never live together share their memory, and the busiest go to shared memory.
SpillFrame lay_out_frame(const ir::Function& function, const SharedBudget& budget, RegisterNumber shared_base);

}  // namespace ptxemu::allocator
