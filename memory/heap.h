// The memory that device code gets from malloc.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "memory/address_space.h"

namespace ptxemu::memory {

// Blocks have exact bounds, and a freed address stays unused for as long as possible, so that stale pointers fault.
// Safe to use from several threads.
class Heap {
 public:
  // CUDA's default cudaLimitMallocHeapSize.
  static constexpr std::uint64_t default_capacity = 8 << 20;
  // The arena is this many times the heap's capacity, so that freed addresses can stay unused.
  static constexpr std::uint64_t spread = 8;

  explicit Heap(Allocation arena) : arena_(std::move(arena)) {}

  const Allocation& arena() const { return arena_; }
  std::uint64_t capacity() const { return arena_.size / spread; }
  std::uint64_t used() const;

  // Nothing if the heap is full, or if the alignment is no power of two.
  std::optional<Allocation> allocate(std::uint64_t size, std::uint64_t alignment = 1);
  // False if no live block starts there.
  bool release(std::uint64_t address);

  struct Snapshot {
    std::map<std::uint64_t, std::vector<std::byte>> blocks;  // by offset
    std::uint64_t used = 0;
    std::uint64_t cursor = 0;
  };
  Snapshot save() const;
  void restore(const Snapshot& snapshot);

  bool spans(std::uint64_t address) const { return arena_.contains(address, 1); }
  // The live block that holds all of these bytes.
  std::optional<Allocation> find(std::uint64_t address, std::uint64_t length) const;
  std::string locate(std::uint64_t address, std::uint64_t length) const;

 private:
  Allocation block_at(std::uint64_t offset, std::uint64_t size) const;
  std::optional<std::uint64_t> first_fit(std::uint64_t from, std::uint64_t size, std::uint64_t alignment) const;

  Allocation arena_;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, std::uint64_t> sizes_;  // of the live blocks, by offset
  std::uint64_t used_ = 0;
  std::uint64_t cursor_ = 0;
};

}  // namespace ptxemu::memory
