// A state space: named ranges of addresses, with nothing mapped between them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ptxemu::memory {

// A buffer or a variable. Its device address and its host pointer have no fixed relation.
struct Allocation {
  std::string name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::byte* host = nullptr;

  std::span<std::byte> bytes() const { return {host, size}; }
  bool contains(std::uint64_t start, std::uint64_t length) const {
    return length <= size && start - address <= size - length;
  }
};

class AddressSpace {
 public:
  // The allocation must overlap no other.
  void add(Allocation allocation);
  // Forgets the allocation that starts here.
  void remove(std::uint64_t address);

  // The allocation that holds all of these bytes, or null. The pointer is valid until the space changes.
  const Allocation* find(std::uint64_t address, std::uint64_t length) const;
  // In address order.
  std::span<const Allocation> allocations() const { return allocations_; }

  // Says where an access lies, for a fault's message: "0 bytes past the end of 'y' (4096 bytes at 0x100)".
  std::string locate(std::uint64_t address, std::uint64_t length) const;

 private:
  std::vector<Allocation> allocations_;
};

}  // namespace ptxemu::memory
