// The state spaces as one block's threads see them, with exact bounds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "emulator/machine/access.h"
#include "emulator/machine/call_stack.h"
#include "emulator/machine/launch_context.h"
#include "emulator/machine/local_memory.h"
#include "memory/address_space.h"

namespace ptxemu::emulator {

// A range of addresses within one buffer or variable, in the state space that the instruction names.
struct Window {
  std::uint64_t start = 0;
  std::uint32_t size = 0;
  isa::Space space = isa::Space::global;  // never generic
  // False for a callee's frame, the heap and another block's shared memory, whose bounds can change before the next op.
  bool lasting = false;
  // Where `start` is: a host pointer, or for local memory a local address.
  std::byte* host = nullptr;
  std::uint32_t local = 0;
};

// The layout of a block's own shared memory, including the dynamic part. It has no host pointers.
std::vector<memory::Allocation> shared_variables_of(const LaunchContext& context);

std::uint64_t reserved_shared_address_of(const LaunchContext& context);

class BlockMemory {
 public:
  explicit BlockMemory(const LaunchContext& context);

  // The space that an access lies in, which is never generic, and its address there.
  memory::SpaceAddress resolve(const Request& request) const;
  // The address at which the code sees the same place in the shared memory of the block of that rank.
  std::uint64_t address_in(std::uint32_t other_rank, std::uint64_t address) const;

  // Returns nothing if the access is out of bounds. With `every_thread`, the window must be valid for all threads in
  // `frame`, which excludes memory from alloca.
  std::optional<Window> window_around(const Request& request, const Frame& frame, RegisterFile& registers,
                                      bool every_thread) const;
  // Throws the Fault of an access that is misaligned or has no window.
  [[noreturn]] void refuse(const Request& request, const Frame& frame, std::uint32_t alignment) const;

  bool has_reserved_shared() const { return has_reserved_shared_; }
  std::span<Row> all_shared() { return shared_storage_; }

  LocalMemory local;
  // The memories of the cluster's blocks, by rank.
  std::vector<const BlockMemory*> cluster;
  std::uint32_t rank = 0;
  // Once the block has exited, the other blocks may no longer access its shared memory.
  bool exited = false;

 private:
  memory::SpaceAddress resolve_for_machine_code(const Request& request) const;
  const memory::AddressSpace& space_of(isa::Space space) const;
  std::optional<memory::Allocation> find_remote(const Request& request, std::uint64_t address) const;
  std::string locate(memory::SpaceAddress where, std::uint32_t size, const Frame& frame) const;
  std::string locate_remote(std::uint64_t address, std::uint32_t size) const;

  const memory::DeviceMemory& device_;
  bool is_machine_code_;
  bool has_reserved_shared_;
  std::vector<Row> shared_storage_;
  memory::AddressSpace shared_;
  memory::AddressSpace parameters_;
};

}  // namespace ptxemu::emulator
