// The memory that all of a device's threads share, and that lasts from one launch to the next.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "memory/address_space.h"
#include "memory/generic_addresses.h"
#include "memory/heap.h"

namespace ptxemu::memory {

// The same allocations, made in the same order, get the same addresses.
class DeviceMemory {
 public:
  explicit DeviceMemory(AddressWidth width);
  DeviceMemory(DeviceMemory&&) = default;
  DeviceMemory& operator=(DeviceMemory&&) = default;

  // Zeroed global memory, `skew` bytes past a boundary of at least 256 bytes, with an unmapped gap on each side. Throws
  // support::Error.
  Allocation allocate(std::string name, std::uint64_t size, std::uint64_t alignment = 1, std::uint64_t skew = 0);
  // The same at a given address. Call it before allocate(), which keeps clear of what is there.
  Allocation allocate_at(std::string name, std::uint64_t size, std::uint64_t address, std::uint64_t skew = 0);
  // Zeroed memory in the constant space.
  Allocation allocate_constant(std::string name, std::uint64_t size, std::uint64_t alignment, std::uint64_t skew = 0);
  // The same at a given address, which is vacant. Throws support::Error.
  Allocation allocate_constant_at(std::string name, std::uint64_t size, std::uint64_t address);
  // Makes the caller's bytes global memory, at the address that they have on the host. Throws support::Error.
  Allocation map(std::string name, std::span<std::byte> bytes);
  // The same at an address of the device's own, where allocate() would put it.
  Allocation map_apart(std::string name, std::span<std::byte> bytes, std::uint64_t skew);
  // Backs the allocation at this address with other host bytes, which the caller owns.
  void remap(std::uint64_t address, std::byte* host);
  // Frees or unmaps what starts at this address of the global or the constant space.
  void release(isa::Space space, std::uint64_t address);

  // The contents of global memory and the heap, which is all that a launch can change.
  struct Snapshot {
    std::map<std::uint64_t, std::vector<std::byte>> allocations;  // by address
    Heap::Snapshot heap;
  };
  Snapshot save() const;
  // Allocations made since then stay as they are, and none may have been released.
  void restore(const Snapshot& snapshot);

  // Whether a kernel would run the same on a copy. It might not if any of the memory is the caller's, who can change
  // it or map it twice.
  bool can_be_copied() const;
  // A copy for one launch, or null if the host has no room. It shares this one's constant memory, and has no handlers.
  std::unique_ptr<DeviceMemory> try_copy() const;
  // What a copy or a snapshot takes: global memory, and the heap's live blocks.
  std::uint64_t writable_bytes() const;

  // Is asked about an access that lies in no allocation. It returns the memory that holds it, or nothing to make it
  // fault. That memory must stay in place while the launch runs. Several host threads may call the handler at once.
  using UnmappedHandler = std::function<std::optional<Allocation>(std::uint64_t address, std::uint64_t length)>;
  void handle_unmapped(UnmappedHandler handler) { unmapped_ = std::move(handler); }
  std::optional<Allocation> find_unmapped(std::uint64_t address, std::uint64_t length) const {
    return unmapped_ ? unmapped_(address, length) : std::nullopt;
  }

  // For a host that can write memory while a kernel runs. When all of a grid's blocks only poll, the waiter is asked
  // again and again whether they should go on, or are deadlocked. `progress` changes if they got anywhere in between.
  using HostWaiter = std::function<bool(std::uint64_t progress)>;
  // Returns the waiter that it replaces.
  HostWaiter wait_for_host_with(HostWaiter waiter) { return std::exchange(host_waiter_, std::move(waiter)); }
  bool has_host_waiter() const { return host_waiter_ != nullptr; }
  bool wait_for_host(std::uint64_t progress) const { return host_waiter_ && host_waiter_(progress); }

  // Replaces the heap with an empty one. Throws support::Error.
  void reset_heap(std::uint64_t capacity);

  const AddressSpace& global() const { return global_; }
  const AddressSpace& constant() const { return constant_; }
  const GenericAddresses& generic() const { return generic_; }
  // The heap is global memory too, but global() does not list it.
  Heap& heap() const { return *heap_; }

 private:
  struct Free {
    void operator()(std::byte* bytes) const { std::free(bytes); }
  };

  DeviceMemory(const DeviceMemory& original);

  std::uint64_t find_room(const std::string& name, std::uint64_t size, std::uint64_t alignment);
  void check_vacant(const std::string& name, std::uint64_t size, std::uint64_t address) const;
  Allocation back(std::string name, std::uint64_t size, std::uint64_t address);
  Allocation add(AddressSpace& space, std::string name, std::uint64_t size, std::uint64_t address);

  GenericAddresses generic_;
  AddressSpace global_;
  AddressSpace constant_;
  std::uint64_t next_global_;
  std::uint64_t next_constant_ = 0;
  std::map<const std::byte*, std::unique_ptr<std::byte, Free>> storage_;  // by Allocation::host
  std::unique_ptr<Heap> heap_;
  UnmappedHandler unmapped_;
  HostWaiter host_waiter_;
};

}  // namespace ptxemu::memory
