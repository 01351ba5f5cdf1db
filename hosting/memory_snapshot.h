// Runs a launch any number of times from the same memory, and undoes each run's writes.
#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "emulator/machine/launch.h"
#include "hosting/kernel_versions.h"
#include "memory/device_memory.h"
#include "memory/typed_array.h"

namespace ptxemu::hosting {

// What one run did.
struct RunDiff {
  emulator::LaunchResult result;
  // The buffers and variables that the run changed, and all blocks of the heap, keyed by address.
  std::map<std::uint64_t, memory::Bytes> written;
};

// While a snapshot exists, kernels see copies of all buffers and variables. So the program's other threads, and the
// transfers of its other streams, neither see these runs' writes nor lose their own.
class MemorySnapshot {
 public:
  explicit MemorySnapshot(memory::DeviceMemory& memory);
  MemorySnapshot(const MemorySnapshot&) = delete;
  MemorySnapshot& operator=(const MemorySnapshot&) = delete;
  ~MemorySnapshot();

  // Throws support::Error.
  RunDiff run(KernelVersion version, const emulator::Launch& launch, const emulator::LaunchOptions& options);

  // The contents of the allocation that starts at `address`; empty if there was none.
  std::span<const std::byte> bytes_before(std::uint64_t address) const;
  std::span<const std::byte> bytes_after(const RunDiff& diff, std::uint64_t address) const;
  // The same as bytes_before, with zeros up to a whole number of 32-bit words.
  std::span<const std::byte> words_before(std::uint64_t address) const;
  const memory::DeviceMemory& memory() const { return memory_; }

 private:
  struct Copy {
    std::byte* original = nullptr;
    memory::Bytes storage;
  };

  std::map<std::uint64_t, memory::Bytes> undo();

  memory::DeviceMemory& memory_;
  std::map<std::uint64_t, Copy> copies_;
  memory::DeviceMemory::Snapshot start_;  // its allocations are padded to whole words
  memory::DeviceMemory::HostWaiter waiter_;
};

}  // namespace ptxemu::hosting
