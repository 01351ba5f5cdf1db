// The memory that all of a device's threads share, and that lasts from one launch to the next.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "memory/address_space.h"
#include "memory/generic_addresses.h"
#include "memory/heap.h"

namespace ptxemu::memory {

// The same allocations, made in the same order, get the same addresses.
class DeviceMemory {
 public:
  explicit DeviceMemory(AddressWidth width);

  // Zeroed global memory, on a boundary of at least 256 bytes, with an unmapped gap on each side. Throws isa::Error.
  Allocation allocate(std::string name, std::uint64_t size, std::uint64_t alignment = 1);
  // The same at a given address. Call it before allocate(), which keeps clear of what is there.
  Allocation allocate_at(std::string name, std::uint64_t size, std::uint64_t address);
  // Zeroed memory in the constant space.
  Allocation allocate_constant(std::string name, std::uint64_t size, std::uint64_t alignment);

  const AddressSpace& global() const { return global_; }
  const AddressSpace& constant() const { return constant_; }
  const GenericAddresses& generic() const { return generic_; }
  // A part of global memory, though not of global().
  Heap& heap() const { return *heap_; }

 private:
  struct Free {
    void operator()(std::byte* bytes) const { std::free(bytes); }
  };

  Allocation back(std::string name, std::uint64_t size, std::uint64_t address);
  Allocation add(AddressSpace& space, std::string name, std::uint64_t size, std::uint64_t address);

  GenericAddresses generic_;
  AddressSpace global_;
  AddressSpace constant_;
  std::uint64_t next_global_;
  std::uint64_t next_constant_ = 0;
  std::vector<std::unique_ptr<std::byte, Free>> storage_;
  std::unique_ptr<Heap> heap_;
};

}  // namespace ptxemu::memory
