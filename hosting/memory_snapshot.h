// Runs a launch as often as a job likes, each time from the same memory, and leaves no trace of it.
#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "hosting/kernel_versions.h"
#include "memory/typed_array.h"

namespace ptxemu::hosting {

// What one run did.
struct RunDiff {
  emulator::LaunchResult result;
  // By address: the buffers and variables that it changed, and all blocks of the heap.
  std::map<std::uint64_t, memory::Bytes> written;
};

// While it lasts, kernels see copies of all buffers and variables. So the program's other threads, and the transfers of
// its other streams, neither see these runs' writes nor lose their own.
class MemorySnapshot {
 public:
  explicit MemorySnapshot(memory::DeviceMemory& memory);
  MemorySnapshot(const MemorySnapshot&) = delete;
  MemorySnapshot& operator=(const MemorySnapshot&) = delete;
  ~MemorySnapshot();

  // Throws support::Error.
  RunDiff run(KernelVersion version, const emulator::Launch& launch, const emulator::LaunchOptions& options);

  // Of the allocation that starts here. Empty if there was none.
  std::span<const std::byte> bytes_before(std::uint64_t address) const;
  std::span<const std::byte> bytes_after(const RunDiff& diff, std::uint64_t address) const;
  const memory::DeviceMemory& memory() const { return memory_; }

 private:
  struct Copy {
    std::byte* original = nullptr;
    memory::Bytes storage;
  };

  std::map<std::uint64_t, memory::Bytes> undo();

  memory::DeviceMemory& memory_;
  std::map<std::uint64_t, Copy> copies_;
  memory::DeviceMemory::Snapshot start_;
  memory::DeviceMemory::HostWaiter waiter_;
};

}  // namespace ptxemu::hosting
